"""How much of each gas could be in the air unseen, and when that will be too much."""

from collections.abc import Mapping, Sequence

import numpy as np

from enose_daemon.stream.level import Level
from enose_daemon.stream.outputs import Bounds
from enose_daemon.stream.references import References, compare
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.settling import Remaining
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats

# Unchanging air is compared with the references this often, and a bound holds for that long.
REVIEW_SECONDS = 1800.0
# A zero that is further off than this is not worth a date.
FARTHEST_SECONDS = 10 * 365 * 86_400.0


class Bounding:
    """Turns comparisons with verified air into amounts. `removed` marks the filter's gases."""

    def __init__(self, sensors: Sensors, analytes: Sequence[Analyte], removed: Bools) -> None:
        self._sensors, self.removed = sensors, removed
        self._measured = np.array([each.unit is not None for each in analytes])
        self._names = [each.name for each in analytes if each.unit is not None]
        self._tops = np.array([each.high or 1.0 for each in analytes])
        self._least = np.array([each.detection_limit or 0.0 for each in analytes])

    def bounds(
        self,
        references: References,
        level: Level,
        remaining: Remaining | None = None,
        event_baseline: Level | None = None,
    ) -> Bounds:
        """Neither a settling under way nor the gas that an event is reading counts as hidden."""
        below = self._shares(references, level, REVIEW_SECONDS)
        if not np.isfinite(below[0]).all():
            return Bounds(verified=False, below={}, hidden={})
        hidden = below[0]
        if event_baseline is not None:
            hidden = np.maximum(below[1], self._shares(references, event_baseline, 0.0)[0])
        elif remaining is not None:
            hidden = self._shares(references, level, REVIEW_SECONDS, Remaining(remaining.change))[0]
        return Bounds(verified=True, below=self._amounts(below[0]), hidden=self._amounts(hidden))

    def seconds_until(
        self, references: References, level: Level, limits: Mapping[str, float]
    ) -> float | None:
        """The time from `level` until age alone takes a bound to its limit, or None for never."""

        def is_past(seconds: float) -> bool:
            amounts = self._amounts(self._shares(references, level, seconds + REVIEW_SECONDS)[1])
            return any(amounts[name] >= limit for name, limit in limits.items())

        early, late = 1.0, FARTHEST_SECONDS
        if not is_past(late):
            return None
        while late > 1.01 * early:
            middle = (early * late) ** 0.5
            early, late = (early, middle) if is_past(middle) else (middle, late)
        return early

    def _shares(
        self, references: References, level: Level, later: float, remaining: Remaining | None = None
    ) -> tuple[Floats, Floats]:
        """The least bound that any verified reference gives: with the response, and without."""
        verifying = references.verifying(self.removed)
        if not verifying:
            unbounded = np.full(len(self.removed), np.inf)
            return unbounded, unbounded
        levels, free_of = zip(*verifying, strict=True)
        comparison = compare(self._sensors, levels, level, remaining, later)
        seen, aged = (
            np.where(free_of, comparison.bound(with_response), np.inf).min(axis=0)
            for with_response in (True, False)
        )
        return seen, aged

    def _amounts(self, shares: Floats) -> dict[str, float]:
        amounts = np.maximum(shares * self._tops, self._least)[self._measured]
        return {name: float(f"{x:.3g}") for name, x in zip(self._names, amounts, strict=True)}
