"""Whether the first air that a stream meets is clean, judged by the calibration's own clean air."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from enose_daemon.stream.level import Level
from enose_daemon.stream.references import compare
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.settling import Remaining
from enose_daemon.types.examples import DATED
from enose_daemon.types.stream import CleanAir

# A recording that does not tell its date is taken to be this much younger than its calibration.
# A longer guess would let more gas pass for drift.
UNKNOWN_AGE = 86_400.0


class Start(Enum):
    LIVE = auto()  # clean if it agrees with the calibration, since an operator can be asked
    RECORDING = auto()  # clean unless it reads as a calibrated gas
    DECLARED_CLEAN = auto()


class Verdict(NamedTuple):
    baseline: Level
    anchor: Level
    verified: bool
    explained: bool = True  # by drift since the calibration, if that has clean air


@dataclass(frozen=True)
class FirstAir:
    start: Start = Start.RECORDING
    age: float | None = None  # the seconds since the calibration, if the sample times do not tell

    def calibrated(self, clean_air: CleanAir | None, level: Level, time: float) -> Level | None:
        """The calibration's clean air as a reference for `level`, whose device time is `time`."""
        if clean_air is None:
            return None
        age = self.age
        if age is None:
            is_dated = clean_air.until is not None and time > DATED
            age = abs(time - (clean_air.until or 0.0)) if is_dated else UNKNOWN_AGE
        climate = np.where(np.isnan(clean_air.climate), level.climate, clean_air.climate)
        clock = level.clock - age - clean_air.span
        return Level(values=clean_air.level, climate=climate, clock=clock)

    def find_gas(
        self,
        sensors: Sensors,
        calibrated: Level | None,
        first: Level,
        level: Level,
        remaining: Remaining | None,
    ) -> Verdict | None:
        """The clean air to read against, if the air is a calibrated gas or one has come since."""
        has_risen = _is_known_gas(sensors, first, level, None)
        if calibrated and self.start is not Start.DECLARED_CLEAN:
            began_in_gas = not has_risen or _is_known_gas(sensors, calibrated, first, None)
            if began_in_gas and _is_known_gas(sensors, calibrated, level, remaining):
                return Verdict(calibrated, calibrated, verified=True)
        if has_risen and not (calibrated and is_nearer(sensors, calibrated, first, level)):
            # Slow sensors that never came to rest have shown no better baseline than the bench's.
            is_slow = calibrated and sensors.settings.tracking
            if calibrated and is_slow and compare(sensors, [calibrated], first).any_gas[0] <= 1:
                return Verdict(calibrated, calibrated, verified=True)
            return self.judge(sensors, calibrated, first, None)
        return None

    def judge(
        self, sensors: Sensors, calibrated: Level | None, level: Level, remaining: Remaining | None
    ) -> Verdict:
        """For first air that is no calibrated gas."""
        if calibrated is None or self.start is Start.DECLARED_CLEAN:
            return Verdict(level, level, verified=self.start is not Start.LIVE)
        agrees = bool(compare(sensors, [calibrated], level, remaining).any_gas[0] <= 1)
        if self.start is Start.RECORDING:
            return Verdict(level, level, verified=True, explained=agrees)
        # Agreement proves no more than drift allows, so the anchor keeps the calibration's age.
        return Verdict(level, calibrated if agrees else level, verified=agrees, explained=agrees)


def _is_known_gas(
    sensors: Sensors, reference: Level, level: Level, remaining: Remaining | None
) -> bool:
    seen = compare(sensors, [reference], level, remaining)
    return bool(seen.known_gas[0] > 1) and seen.fits_gases(0)


def is_nearer(sensors: Sensors, goal: Level, before: Level, after: Level) -> bool:
    """Whether a change has gone toward `goal` and not far past it, as a warm-up does."""
    was, now = (sensors.response(goal, each) for each in (before, after))
    length = sensors.noise.length
    return length(was) - length(now) > length(now - was) / 4
