"""Recent amounts, in a fixed number of bins."""

from collections import deque

BINS = 240

Amounts = dict[str, float | None]


class Trend:
    """Each bin keeps an analyte's highest amount, so a short peak survives a long span."""

    def __init__(self, span: float) -> None:
        self._width = span / BINS
        self._bins: deque[Amounts] = deque(({} for _ in range(BINS)), maxlen=BINS)
        self._newest = 0

    def add(self, time: float, amounts: Amounts) -> None:
        """`time` never goes back. None is no reading."""
        place = int(time / self._width)
        self._bins.extend({} for _ in range(min(place - self._newest, BINS)))
        self._newest = place
        peaks = self._bins[-1]
        for name, amount in amounts.items():
            if amount is not None:
                peaks[name] = max(amount, peaks.get(name) or 0.0)

    def of(self, name: str) -> list[float | None]:
        """Oldest first."""
        return [peaks.get(name) for peaks in self._bins]
