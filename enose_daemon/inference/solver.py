"""The one door to every engine: patterns in, results out."""

import math
from collections.abc import Sequence

from enose_daemon.inference.colocation import ColocationSolver
from enose_daemon.inference.discriminant.solver import DiscriminantSolver
from enose_daemon.inference.forward.solver import ForwardSolver
from enose_daemon.inference.increments import increments
from enose_daemon.inference.thinning import thinned
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Engine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Finding, Result

FAR_PAST_RANGE = 2.0  # the sum of the amounts, each as a share of the top of its range
CLEARLY_PAST_RANGE = 1.5  # times the top: more than the error of an amount in a mixture
MOST_MARGIN = 1.3  # times the top, that an estimate vouches for without its interval


class Solver:
    def __init__(self, analytes: Sequence[Analyte], engine: Engine) -> None:
        self._analytes, self._engine = analytes, engine
        self._tops = {analyte.name: analyte.high for analyte in analytes}
        # With no stream to say more, clean air is clean down to the detection limits.
        limits = {x.name: x.detection_limit for x in analytes if x.detection_limit is not None}
        self._below = {"below": limits}
        self._solver: ForwardSolver | DiscriminantSolver | ColocationSolver
        if engine.kind == "forward":
            self._solver = ForwardSolver(analytes, engine)
        elif engine.kind == "discriminant":
            self._solver = DiscriminantSolver(analytes, engine)
        else:
            self._solver = ColocationSolver(analytes, engine)

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        """One result for each pattern. None depends on the others."""
        pairs = zip(self._solver.solve(patterns), patterns, strict=True)
        return [self._completed(result, pattern) for result, pattern in pairs]

    def _completed(self, result: Result, pattern: Pattern) -> Result:
        if result.status == "unknown" and pattern.plateaus is not None and not pattern.off_scale:
            result = self._with_gases_beneath(result, pattern)
        result = thinned(result, pattern.share, self._analytes)
        if result.status == "none":
            return result.model_copy(update=self._below)
        # Ambient air often passes the range of a few weeks, which is no limit of the sensors.
        is_over = self._engine.kind != "colocation" and any(x.over_range for x in result.analytes)
        if is_over:
            result = self._without_guesses(result, is_rising=pattern.elapsed is not None)
        if is_over or result.candidates:
            return result.with_findings(self._bound)
        return result

    def _with_gases_beneath(self, result: Result, pattern: Pattern) -> Result:
        """A known gas that came before or after an unknown one made a step of its own."""
        steps: dict[str, Finding] = {}
        for step in self._solver.solve(increments(pattern, self._engine)):
            for found in step.analytes if step.status == "identified" else ():
                steps[found.name] = _sum(steps[found.name], found) if found.name in steps else found
        listed = {found.name: found for found in result.analytes} | steps
        findings = tuple(listed[each.name] for each in self._analytes if each.name in listed)
        return result.model_copy(update={"analytes": findings})

    def _without_guesses(self, result: Result, is_rising: bool) -> Result:
        """Far past one gas's range its curve is wrong, and other gases would take up the error."""
        shares = [
            (x.concentration or 0.0) / (self._tops[x.name] or math.inf) for x in result.analytes
        ]
        # Several gases that are each near the top of their range are still an ordinary mixture.
        if sum(shares) < FAR_PAST_RANGE or max(shares) < CLEARLY_PAST_RANGE:
            return result
        if len(shares) == 1:
            return result.model_copy(update={"candidates": None})
        # None of them is sure to be past its range, and in a rise not even the main one is sure.
        pairs = zip(result.analytes, shares, strict=True)
        mains = [found for found, share in pairs if 2 * share > max(shares) and found.over_range]
        reason = "a gas is so far past its range that no other can be told from it"
        analytes = () if is_rising else tuple(map(self._at_top, mains))
        update = {"status": "unknown", "analytes": analytes, "candidates": None, "reason": reason}
        return result.model_copy(update=update)

    def _at_top(self, found: Finding) -> Finding:
        top = self._tops[found.name] or 0.0
        low = min(found.low or top, top / FAR_PAST_RANGE)
        return found.model_copy(update={"concentration": top, "low": low, "over_range": None})

    def _bound(self, found: Finding) -> Finding:
        """Beyond its range a curve is a guess, so only half of the way there is vouched for."""
        top = self._tops[found.name]
        if not (found.over_range and top and found.low):
            return found
        # Where the curve has flattened, the interval is too wide to show how far past it is.
        margin = min(((found.concentration or top) / top) ** 0.25, MOST_MARGIN)
        least = max(math.sqrt(top * max(found.low, top)), top * margin)
        return found.model_copy(update={"concentration": least, "low": min(found.low, least)})


def _sum(first: Finding, second: Finding) -> Finding:
    if first.concentration is None:
        return first
    total = {x: getattr(first, x) + getattr(second, x) for x in ("concentration", "low", "high")}
    return first.model_copy(update=total | {"over_range": first.over_range or second.over_range})
