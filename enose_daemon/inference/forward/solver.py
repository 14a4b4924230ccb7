"""From patterns to results with the forward engine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.batch import Batch, gather
from enose_daemon.inference.forward.beneath import known_gases, nearest_gas
from enose_daemon.inference.forward.evidence import FAR_ABOVE, Fit, best_fit
from enose_daemon.inference.forward.findings import Amount, finding
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.novelty import Strangers
from enose_daemon.inference.forward.refinement import refine
from enose_daemon.inference.forward.rise_times import rise_costs
from enose_daemon.inference.forward.screening import shortlist
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine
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

# Patterns solved together. With more, the arrays fall out of the processor's cache.
_BATCH = 8
# A gross leak must not pass for a modest mixture, so even these log odds of one are too high.
_LEAK_ODDS = -3.0
# Above the range the curves are a guess, so lookalikes must be told apart by far more.
_LEAK_ODDS_OVER_RANGE = -10.0
_LEAST_LISTED = 0.005  # a probability
_MAYBE_LEAK = "another gas, far above its range, could look the same"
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
        library = self._library
        for start in range(0, len(patterns), _BATCH):
            some = patterns[start : start + _BATCH]
            batch = gather(library, some)
            refined = refine(library, batch, *shortlist(library, batch))
            rises = rise_costs(library, some, refined.gases, refined.levels)
            fit = best_fit(library, refined, rises)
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
        columns = (each[row].tolist() for each in (fit.gases, fit.levels, fit.level_variances))
        gases = [Amount(*each) for each in zip(*columns, strict=True) if each[0] < library.count]
        wild = solved.wild[row]
        if not self._are_faults(wild, live.sum(), bool(gases)):
            return self._unknown(solved, row, live)
        if solved.novelty[row] > library.engine.novelty_limit:
            return self._unknown(solved, row, live - wild)
        findings = self._findings(gases)
        over_range = any(each.over_range for each in findings)
        if pattern.off_scale and not over_range:
            return Result(status="unknown", analytes=findings, reason=_OFF_SCALE)
        # Far above the range, a channel that disagrees may be the only one that is right.
        disputed = any(each.level > FAR_ABOVE for each in gases) and wild.any()
        if disputed or fit.hidden_leak[row] > (_LEAK_ODDS_OVER_RANGE if over_range else _LEAK_ODDS):
            return Result(status="unknown", analytes=findings, reason=_MAYBE_LEAK)
        if findings:
            return self._identified(findings, fit, row)
        unseen = ", ".join(self._analytes[gas].name for gas in library.unseen_by(live - wild))
        return invalid(f"no working channel answers {unseen}") if unseen else CLEAN_AIR

    def _identified(self, findings: tuple[Finding, ...], fit: Fit, row: int) -> Result:
        """It has candidates when another set of gases is plausible too."""
        sets, count = fit.sets, self._library.count
        chances = sets.probabilities[row].tolist()
        ranked = sorted(range(len(chances)), key=lambda place: -chances[place])
        listed = [place for place in ranked if chances[place] >= _LEAST_LISTED]
        gases = {
            place: [g for g in sets.gases[row, place].tolist() if g < count] for place in listed
        }
        rivals = [
            place for place in listed[1:] if gases[place] and chances[place] >= LEAST_CANDIDATE
        ]

        def candidate(place: int) -> Candidate:
            columns = gases[place], sets.levels[row, place], sets.level_variances[row, place]
            amounts = [Amount(*each) for each in zip(*columns, strict=False)]
            return Candidate(probability=chances[place], analytes=self._findings(amounts))

        return Result(
            status="identified",
            analytes=findings,
            candidates=tuple(map(candidate, [listed[0], *rivals])) if rivals else None,
            probabilities={
                class_name(self._analytes[gas].name for gas in own): chances[place]
                for place, own in gases.items()
            },
            misfit=float(fit.residual[row]) / self._library.engine.usual_misfit,
        )

    def _are_faults(self, wild: Floats, live: float, in_gas: bool) -> bool:
        """Many wild channels, or two of a kind, are more likely a gas than so many faults."""
        count = wild.sum()
        if count > ((live + 4) // 12 if in_gas else live >= 12):
            return False
        return count < 2 or wild @ (self._strangers.likeness > 0.7) @ wild <= count

    def _unknown(self, solved: _Solved, row: int, live: Floats) -> Result:
        library, batch = self._library, solved.batch
        gases = known_gases(library, self._strangers, batch, solved.fit, row, live)
        nearest = nearest_gas(library, batch, row, [each.gas for each in gases])
        return Result(
            status="unknown",
            analytes=self._findings(gases),
            reason="no calibrated mixture explains the response",
            nearest=self._analytes[nearest].name,
        )

    def _findings(self, gases: list[Amount]) -> tuple[Finding, ...]:
        return tuple(finding(self._library, self._analytes[x.gas], x) for x in sorted(gases))
