"""When the stream repeats a result that it knows by itself."""

import numpy as np

from enose_daemon.stream.outputs import Bounds, Reading
from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats
from enose_daemon.types.result import Result


class Announcer(State):
    said: Result | None = None
    said_bounds: Bounds | None = None
    said_at: float = 0.0

    def readings(
        self,
        times: Floats,
        result: Result,
        event: int | None,
        bounds: Bounds | None,
        interval: float,
    ) -> list[Reading]:
        """For a result that holds at all these times: one if it is news, and one each interval."""
        if not len(times):
            return []
        is_news = (result, bounds) != (self.said, self.said_bounds)
        if interval < np.inf:
            ticks = np.concatenate([[self.said_at], times]) // interval
            changed = ticks[1:] != ticks[:-1]
            changed[0] |= is_news
            due = times[changed].tolist()
        else:
            due = [float(times[0])] * is_news
        if due:
            self.said, self.said_bounds, self.said_at = result, bounds, due[-1]
        return [Reading(time, result, event, bounds) for time in due]

    def forget(self) -> None:
        """Something else has been said, so the next result is news."""
        self.said = None
