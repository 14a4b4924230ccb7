"""The last few events: whether they still fit the model, and their patterns, to adapt it with."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from enose_daemon.service.wording import number
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result

KEPT_PATTERNS = 10
JUDGED_EVENTS = 12
USUAL_MISFITS = 0.1  # the share of calibration's own examples with a `misfit` over 1
# The fault is raised when so many poor fits would come by chance less often than this.
CHANCE = 1e-3
GOOD_EVENTS_TO_RECOVER = 5
MOST_GASES_TO_REPEAT = 3


class Fit(BaseModel):
    """How one event fitted the model."""

    gases: tuple[str, ...]  # those that were named, or were candidates
    is_poor: bool


class RecentEvents(BaseModel):
    """Plain data, which is saved with the daemon's state."""

    channels: tuple[str, ...] = ()
    calibrated_at: float | None = None  # of the model that `fits` were judged by
    patterns: list[tuple[int, Pattern]] = []  # with their events' numbers, oldest first
    fits: list[Fit] = []
    suspects: tuple[str, ...] = ()  # while the fault stands: the gases that fitted worst

    def use(self, model: Model) -> None:
        """Another calibration starts with a clean record."""
        if self.channels != model.channels:
            self.channels, self.patterns = model.channels, []
        if self.calibrated_at != model.calibrated_at:
            self.calibrated_at, self.fits, self.suspects = model.calibrated_at, [], ()

    def add(self, event_id: int, pattern: Pattern, result: Result, model: Model) -> None:
        """Take in an event that has ended. Strangers and gas over range say nothing of ageing."""
        self.patterns = [*self.patterns[1 - KEPT_PATTERNS :], (event_id, pattern)]
        readings = [each.analytes for each in result.candidates or ()] or [result.analytes]
        findings = [found for reading in readings for found in reading]
        if result.misfit is None or any(found.over_range for found in findings):
            return
        gases = tuple(dict.fromkeys(found.name for found in findings))
        fit = Fit(gases=gases, is_poor=result.in_doubt or result.misfit > 1)
        self.fits = [*self.fits[1 - JUDGED_EVENTS :], fit]
        usual = USUAL_MISFITS + (model.scores.doubted if model.scores else 0.0)
        by_gas = ([each for each in self.fits if gas in each.gases] for gas in gases)
        if fit.is_poor and any(_is_unusual(fits, usual) for fits in (self.fits, *by_gas)):
            counts = Counter(gas for each in self.fits if each.is_poor for gas in each.gases)
            self.suspects = tuple(gas for gas, _ in counts.most_common(MOST_GASES_TO_REPEAT))
        elif self.suspects and self._has_recovered():
            self.fits, self.suspects = [], ()

    def wanted_exposures(self, model: Model) -> list[dict[str, Any]]:
        """The exposures that would mend the model: two of each suspect, to give a score."""
        return [
            {"analyte": analyte.name, "concentration": amount, "unit": analyte.unit}
            for analyte in model.analytes
            if analyte.name in self.suspects
            for amount in _two_amounts(analyte)
        ]

    def fault(self, model: Model) -> str | None:
        """The text of the fault `ageing`, or None if the model still fits."""
        wanted = [
            f"{each.name} at {' and '.join(number(x or 0) for x in _two_amounts(each))} {each.unit}"
            if each.unit
            else f"{each.name} twice"
            for each in model.analytes
            if each.name in self.suspects
        ]
        if not wanted:
            return None
        return (
            "recent events fit the model worse than its calibration did, so the sensors may have "
            f"aged. Expose them to {'; '.join(wanted)}. Then run `enose adapt` for each event, or "
            "`enose calibrate --extend` on a recording of them"
        )

    def _has_recovered(self) -> bool:
        """Only events of the suspects can show that."""
        own = [each for each in self.fits if set(each.gases) & set(self.suspects)]
        last = own[-GOOD_EVENTS_TO_RECOVER:]
        return len(last) == GOOD_EVENTS_TO_RECOVER and not any(each.is_poor for each in last)


def _is_unusual(fits: Sequence[Fit], usual: float) -> bool:
    """Whether some run of the latest fits has more poor ones than chance explains."""
    poor, usual = 0, min(usual, 1.0)
    for count, fit in enumerate(reversed(fits), 1):
        poor += fit.is_poor
        ways = range(poor, count + 1)
        if sum(math.comb(count, n) * usual**n * (1 - usual) ** (count - n) for n in ways) < CHANCE:
            return True
    return False


def _two_amounts(analyte: Analyte) -> tuple[float | None, float | None]:
    """Round amounts in the upper part of the range, where a response is well clear of the noise."""
    if not (analyte.low and analyte.high):
        return None, None
    lower, upper = (analyte.low * (analyte.high / analyte.low) ** share for share in (0.5, 0.9))
    return float(f"{lower:.2g}"), float(f"{upper:.2g}")
