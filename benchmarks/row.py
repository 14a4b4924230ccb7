"""One measured figure, and how to take it."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`ours` and `baseline` are in `unit`, and were measured in the same run."""

    what: str
    ours: float
    unit: str
    baseline: float | None = None
    beside: str = ""

    def __str__(self) -> str:
        line = f"{self.what:66}{self.ours:10.4g} {self.unit}"
        if self.baseline is None:
            return line
        if not (self.ours and self.baseline):
            return f"{line:96}{self.beside}: {self.baseline:.4g} {self.unit}"
        ratio = self.ours / self.baseline
        verdict = f"{1 / ratio:.0f}x less" if ratio < 0.1 else f"{ratio:.2f}x"
        return f"{line:84}{verdict:>10}  {self.beside}: {self.baseline:.4g} {self.unit}"


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several runs, which is the one that other load disturbed least."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)
