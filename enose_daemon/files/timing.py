"""Gaps in a recording, and times that repeat or go back."""

import numpy as np

from enose_daemon.types.data import Floats

_STEPS_IN_A_GAP = 5
_STEPS_TO_JUDGE_BY = 1000


class Timing:
    def __init__(self) -> None:
        self.earliest, self.latest = np.inf, -np.inf
        self._last: float | None = None
        self._usual_step: float | None = None
        self._found: dict[str, tuple[int, float, float]] = {}  # how often, and the first

    def watch(self, times: Floats) -> None:
        if self._last is not None:
            times = np.concatenate([[self._last], times])
        steps = np.diff(times)
        self.earliest, self.latest = min(self.earliest, times.min()), max(self.latest, times.max())
        self._last = times[-1]
        if self._usual_step is None and len(forward := steps[steps > 0][:_STEPS_TO_JUDGE_BY]):
            self._usual_step = float(np.sort(forward)[(len(forward) - 1) // 2])
        oddities = {
            "has a gap": steps > _STEPS_IN_A_GAP * (self._usual_step or np.inf),
            "repeats": steps == 0,
            "goes back": steps < 0,
        }
        for what, where in oddities.items():
            if where.any():
                row = int(where.argmax())
                count, before, after = self._found.get(what, (0, times[row], times[row + 1]))
                self._found[what] = (count + int(where.sum()), before, after)

    def notes(self) -> list[str]:
        return [
            f"time {what} {'once' if count == 1 else f'{count:,} times, first'} "
            + (
                f"at {before:.15g} s"
                if before == after
                else f"from {before:.15g} to {after:.15g} s"
            )
            for what, (count, before, after) in self._found.items()
        ]
