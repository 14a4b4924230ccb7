"""From patterns to results with the forward engine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.batch import Batch, gather
from enose_daemon.inference.forward.beneath import known_gases, nearest_gas
from enose_daemon.inference.forward.evidence import Fit, best_fit
from enose_daemon.inference.forward.findings import finding
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.novelty import Strangers
from enose_daemon.inference.forward.refinement import refine
from enose_daemon.inference.forward.screening import shortlist
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR, Finding, Result, invalid

# Patterns solved together. With more, the arrays fall out of the processor's cache.
_BATCH = 8
# A gross leak must not pass for a modest mixture, so even these log odds of one are too high.
_LEAK_ODDS = -3.0
_MAYBE_LEAK = "a gas far above its calibrated range would look the same"
_OFF_SCALE = "the sensors are off their scale"


@dataclass(frozen=True)
class _Solved:
    batch: Batch
    fit: Fit
    wild: Floats  # patterns x channels: 1 where the fit gave a channel up
    novelty: Floats  # log odds of a strange gas against the fit


class ForwardSolver:
    def __init__(self, analytes: Sequence[Analyte], engine: ForwardEngine) -> None:
        self._analytes = analytes
        self._library = Library(engine)
        self._strangers = Strangers(self._library)

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        rows = ((each, row) for each in self._solved(patterns) for row in range(len(each.novelty)))
        return [self._result(pattern, *row) for pattern, row in zip(patterns, rows, strict=True)]

    def log_odds(self, patterns: Sequence[Pattern]) -> Floats:
        """Two rows: of a strange gas against the best set, and of that against one gas or none."""
        return np.hstack([[x.novelty, x.fit.lead_over_single] for x in self._solved(patterns)])

    def _solved(self, patterns: Sequence[Pattern]) -> Iterator[_Solved]:
        for start in range(0, len(patterns), _BATCH):
            batch = gather(self._library, patterns[start : start + _BATCH])
            fit = best_fit(
                self._library, refine(self._library, batch, *shortlist(self._library, batch))
            )
            wild = batch.live * (fit.trust < 0.5)
            strange = self._strangers.cost(batch.responses, batch.noise, batch.live - wild)
            cost = fit.cost - (fit.channel_costs * wild).sum(axis=1)
            yield _Solved(batch, fit, wild, cost - strange)

    def _result(self, pattern: Pattern, solved: _Solved, row: int) -> Result:
        library, fit = self._library, solved.fit
        live = solved.batch.live[row]
        if 2 * live.sum() < len(live):
            if pattern.off_scale:
                return Result(status="unknown", reason=_OFF_SCALE)
            return invalid("most channels have no value")
        columns = (
            fit.gases[row].tolist(),
            fit.levels[row].tolist(),
            fit.level_variances[row].tolist(),
        )
        gases = [each for each in zip(*columns, strict=True) if each[0] < library.count]
        if not self._are_faults(solved.wild[row], live.sum(), bool(gases)):
            return self._unknown(solved, row, live)
        if solved.novelty[row] > library.engine.novelty_limit:
            return self._unknown(solved, row, live - solved.wild[row])
        findings = self._findings(gases)
        if pattern.off_scale and not any(each.over_range for each in findings):
            return Result(status="unknown", analytes=findings, reason=_OFF_SCALE)
        if fit.hidden_leak[row] > _LEAK_ODDS:
            return Result(status="unknown", analytes=findings, reason=_MAYBE_LEAK)
        return Result(status="identified", analytes=findings) if findings else CLEAN_AIR

    def _are_faults(self, wild: Floats, live: float, in_gas: bool) -> bool:
        """Many wild channels, or two of a kind, are more likely a gas than so many faults."""
        count = wild.sum()
        if count > ((live + 4) // 12 if in_gas else live >= 12):
            return False
        return count < 2 or wild @ (self._strangers.likeness > 0.7) @ wild <= count

    def _unknown(self, solved: _Solved, row: int, live: Floats) -> Result:
        library, batch = self._library, solved.batch
        gases = known_gases(library, self._strangers, batch, solved.fit, row, live)
        nearest = nearest_gas(library, batch, row, [gas for gas, _, _ in gases])
        return Result(
            status="unknown",
            analytes=self._findings(gases),
            reason="no calibrated mixture explains the response",
            nearest=self._analytes[nearest].name,
        )

    def _findings(self, gases: list[tuple[int, float, float]]) -> tuple[Finding, ...]:
        return tuple(finding(self._library, self._analytes[gas[0]], *gas) for gas in sorted(gases))
