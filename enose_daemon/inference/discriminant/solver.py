"""Patterns to Results with a fitted discriminant engine."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.inference.discriminant.estimates import Estimate, Estimator
from enose_daemon.inference.discriminant.filling import wild_channels
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR, Finding, Result, invalid

BATCH = 256  # bounds the memory of the distance matrices
LEAST_LIVE_SHARE = 0.5
CHANNELS_FOR_EACH_WILD = 8
MOST_WILD = 8
# Regressors flatten out past their examples, and cannot read a response this much stronger.
TOO_STRONG = 1.5
TOO_STRONG_FOR_A_BLANK = 4.0


class DiscriminantSolver:
    def __init__(self, analytes: Sequence[Analyte], engine: DiscriminantEngine) -> None:
        self._analytes = analytes
        self._engine = engine
        self._estimator = Estimator(engine)

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        results = []
        for start in range(0, len(patterns), BATCH):
            batch = patterns[start : start + BATCH]
            for pattern, estimate in zip(batch, self._estimator.estimate(batch), strict=True):
                result = self._result(pattern, estimate)
                if result.status == "unknown" and not pattern.off_scale:
                    result = self._without_wild_channels(pattern) or result
                results.append(result)
        return results

    def _without_wild_channels(self, pattern: Pattern) -> Result | None:
        """Never clean air: what looks like one wild channel may be the only one that sees a gas."""
        most = min(len(pattern.response) // CHANNELS_FOR_EACH_WILD, MOST_WILD)
        wild = wild_channels(self._engine.filler, pattern.response, most + 1)
        if not 0 < wild.sum() <= most:
            return None
        history = None if pattern.history is None else np.where(wild, np.nan, pattern.history)
        update = {"response": np.where(wild, np.nan, pattern.response), "history": history}
        masked = pattern.model_copy(update=update)
        result = self._result(masked, self._estimator.estimate([masked])[0])
        return result if result.status == "identified" else None

    def _result(self, pattern: Pattern, estimate: Estimate) -> Result:
        live = float(np.isfinite(pattern.response).mean())
        if pattern.off_scale:
            return self._unknown(estimate, "the sensors are off scale")
        if live < LEAST_LIVE_SHARE:
            return invalid("too few channels answer")
        if estimate.distance > self._engine.reach:
            return self._unknown(estimate, "unlike any calibrated gas")
        findings = tuple(
            self._finding(int(i), estimate, live) for i in np.flatnonzero(estimate.present)
        )
        if len(findings) > 1 and estimate.excess > TOO_STRONG:
            return self._unknown(estimate, "stronger than any calibrated mixture", findings)
        if not findings and estimate.excess > TOO_STRONG_FOR_A_BLANK:
            return self._unknown(estimate, "stronger than any calibrated blank")
        if not findings and estimate.sustained:
            return self._unknown(estimate, "as strong as a gas, and not recovering")
        return Result(status="identified", analytes=findings) if findings else CLEAN_AIR

    def _unknown(
        self, estimate: Estimate, reason: str, findings: tuple[Finding, ...] = ()
    ) -> Result:
        nearest = self._analytes[estimate.nearest].name
        return Result(status="unknown", analytes=findings, reason=reason, nearest=nearest)

    def _finding(self, index: int, estimate: Estimate, live: float) -> Finding:
        analyte = self._analytes[index]
        if analyte.unit is None:
            return Finding(name=analyte.name)
        mixed = int(estimate.present.sum() > 1)
        factor = float(np.exp(self._engine.spreads[mixed, index] / np.sqrt(live)))
        amount, top = float(estimate.amounts[index]), analyte.high or np.inf
        if not mixed and estimate.excess > TOO_STRONG and analyte.high:
            amount = max(amount, top * estimate.excess)
        over_range = amount > top * min(factor, TOO_STRONG)
        return Finding(
            name=analyte.name,
            concentration=amount,
            unit=analyte.unit,
            low=amount / factor,
            high=amount * factor,
            over_range=True if over_range else None,
        )
