"""A running mean in constant memory."""

from pydantic import BaseModel

_SLICES = 60


class WindowMean(BaseModel):
    """The mean of the last `window` seconds that were added, or of all while there are fewer.

    Time that is never added does not move the window, so it dilutes nothing.
    """

    window: float
    slices: list[float] = []  # the mean of each whole slice of the window, oldest first
    open_seconds: float = 0.0
    open_sum: float = 0.0

    def add(self, value: float, seconds: float) -> None:
        width = self.window / _SLICES
        seconds = min(seconds, self.window + width)
        while seconds >= (room := width - self.open_seconds):
            self.slices = [*self.slices, (self.open_sum + value * room) / width][-_SLICES:]
            self.open_seconds = self.open_sum = 0.0
            seconds -= room
        self.open_seconds += seconds
        self.open_sum += value * seconds

    def value(self) -> float | None:
        width = self.window / _SLICES
        total = sum(self.slices) * width + self.open_sum
        if len(self.slices) == _SLICES:
            return (total - self.slices[0] * self.open_seconds) / self.window
        seconds = len(self.slices) * width + self.open_seconds
        return total / seconds if seconds else None
