"""Patterns to Results with a fitted discriminant engine."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from enose_daemon.inference.discriminant.estimates import Estimate, Estimator
from enose_daemon.inference.discriminant.filling import wild_channels
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import (
    CLEAN_AIR,
    LEAST_CANDIDATE,
    Candidate,
    Finding,
    Result,
    class_name,
    invalid,
)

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
        self._tops = np.array([analyte.high or 1.0 for analyte in analytes])
        self._class_names = [
            class_name(analyte.name for analyte in compress(analytes, members))
            for members in (() if engine.classes is None else engine.classes)
        ]

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        results = []
        for start in range(0, len(patterns), BATCH):
            batch = patterns[start : start + BATCH]
            for pattern, estimate in zip(batch, self._estimator.estimate(batch), strict=True):
                result = self._result(pattern, estimate)
                is_odd = not result.in_doubt or estimate.distance > self._engine.reach
                if result.status == "unknown" and is_odd and not pattern.off_scale:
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
        result = self._reading(estimate, live)
        update: dict[str, object] = {}
        if estimate.probabilities is not None:
            chances = estimate.probabilities.tolist()
            update["probabilities"] = dict(zip(self._class_names, chances, strict=True))
        if self._engine.usual_distance and (result.status == "identified" or result.in_doubt):
            update["misfit"] = estimate.distance / self._engine.usual_distance
        return result.model_copy(update=update) if update else result

    def _reading(self, estimate: Estimate, live: float) -> Result:
        is_far = estimate.distance > self._engine.reach
        if is_far and not (
            estimate.present.any() and estimate.distance < self._engine.doubtful_reach
        ):
            return self._unknown(estimate, "unlike any calibrated gas")
        findings, excess = self._findings(estimate, live), self._estimator.excess(estimate)
        if len(findings) > 1 and excess > TOO_STRONG:
            return self._unknown(estimate, "stronger than any calibrated mixture", findings)
        if not findings and excess > TOO_STRONG_FOR_A_BLANK:
            return self._unknown(estimate, "stronger than any calibrated blank")
        if not findings and estimate.sustained:
            return self._unknown(estimate, "as strong as a gas, and not recovering")
        chances = estimate.probabilities
        if is_far:
            return self._in_doubt(estimate, live, "further from its calibration than any example")
        if chances is not None and chances.max() < (self._engine.confidence or 0.0):
            return self._in_doubt(estimate, live, "the model cannot choose between its classes")
        return Result(status="identified", analytes=findings) if findings else CLEAN_AIR

    def _in_doubt(self, estimate: Estimate, live: float, reason: str) -> Result:
        """Far above the range the members' votes mean little, so that is a stranger."""
        ranked = self._ranked_gases(estimate)
        plausible = ranked[:1] + [each for each in ranked[1:] if each[0] >= LEAST_CANDIDATE]
        readings = [(chance, estimate._replace(present=present)) for chance, present in plausible]
        if min(self._estimator.excess(reading) for _, reading in readings) > TOO_STRONG:
            return self._unknown(estimate, "stronger than any calibrated gas that it could be")
        candidates = tuple(
            Candidate(probability=chance, analytes=self._findings(reading, live))
            for chance, reading in readings
        )
        return self._unknown(estimate, reason).model_copy(update={"candidates": candidates})

    def _ranked_gases(self, estimate: Estimate) -> list[tuple[float, Bools]]:
        """The probability and the analytes of each class but clean air, the likeliest first."""
        chances, classes = estimate.probabilities, self._engine.classes
        if chances is None or classes is None:
            return []
        order = np.argsort(-chances, kind="stable")
        return [(float(chances[i]), classes[i]) for i in order if classes[i].any()]

    def _unknown(
        self, estimate: Estimate, reason: str, findings: tuple[Finding, ...] = ()
    ) -> Result:
        nearest = estimate.nearest
        for _, present in self._ranked_gases(estimate)[:1]:
            nearest = int(np.where(present, estimate.amounts / self._tops, -1).argmax())
        name = self._analytes[nearest].name
        return Result(status="unknown", analytes=findings, reason=reason, nearest=name)

    def _findings(self, estimate: Estimate, live: float) -> tuple[Finding, ...]:
        return tuple(
            self._finding(int(i), estimate, live) for i in np.flatnonzero(estimate.present)
        )

    def _finding(self, index: int, estimate: Estimate, live: float) -> Finding:
        analyte = self._analytes[index]
        if analyte.unit is None:
            return Finding(name=analyte.name)
        mixed = int(estimate.present.sum() > 1)
        factor = float(np.exp(self._engine.spreads[mixed, index] / np.sqrt(live)))
        amount, top = float(estimate.amounts[index]), analyte.high or np.inf
        excess = self._estimator.excess(estimate)
        if not mixed and excess > TOO_STRONG and analyte.high:
            amount = max(amount, top * excess)
        over_range = amount > top * min(factor, TOO_STRONG)
        return Finding(
            name=analyte.name,
            concentration=amount,
            unit=analyte.unit,
            low=amount / factor,
            high=amount * factor,
            over_range=True if over_range else None,
        )
