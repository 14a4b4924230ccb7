"""A repeating schedule for a device's valves."""

from collections.abc import Sequence

from enose_drivers.block import Stage


class Valves:
    """Which stage is wanted. The cycle runs on the device's clock, until someone holds a stage."""

    def __init__(self, cycle: Sequence[tuple[Stage, float]] = ()) -> None:
        self._cycle = cycle
        self._length = sum(seconds for _, seconds in cycle)
        self.held: Stage | None = None if self._length else Stage.SAMPLE

    def stage_at(self, time: float) -> Stage:
        if self.held is not None:
            return self.held
        left = time % self._length
        for stage, seconds in self._cycle:
            left -= seconds
            if left < 0:
                return stage
        return self._cycle[0][0]
