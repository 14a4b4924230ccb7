"""One sniff's samples, of any number, kept in bounded memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from enose_daemon.types.data import Floats
from enose_drivers.block import Block, Stage

CELLS = 256
FINEST_SECONDS = 2.0**-16


@dataclass
class Trace:
    """Means over equal cells of time, which double in width whenever the samples outgrow them.

    Widths are powers of two, so cells nest exactly, however the samples were cut into blocks.
    """

    start: float
    end: float
    width: float
    sums: Floats  # cells x (time since start, then each channel)
    counts: Floats

    @classmethod
    def starting(cls, time: float, channels: int) -> "Trace":
        shape = (CELLS, 1 + channels)
        return cls(time, time, FINEST_SECONDS, np.zeros(shape), np.zeros(shape))

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def add(self, times: Floats, values: Floats) -> None:
        self.end = max(self.end, float(times.max()))
        while self.seconds >= CELLS * self.width:
            self.width *= 2
            self.sums, self.counts = _merge_pairs(self.sums), _merge_pairs(self.counts)
        elapsed = np.maximum(times - self.start, 0)
        cells = (elapsed / self.width).astype(int)
        firsts = np.flatnonzero(np.diff(cells, prepend=-1))
        # Off scale at either end counts as +inf, so that it survives the sums.
        rows = np.column_stack([elapsed, np.where(np.isinf(values), np.inf, values)])
        read = ~np.isnan(rows)
        np.add.at(self.sums, cells[firsts], np.add.reduceat(np.where(read, rows, 0), firsts))
        np.add.at(self.counts, cells[firsts], np.add.reduceat(read, firsts, dtype=float))

    def means(self) -> tuple[Floats, Floats]:
        """The time and the values of each cell that has samples. NaN is a cell never read."""
        filled = self.counts[:, 0] > 0
        counts = self.counts[filled]
        means = self.sums[filled] / np.where(counts > 0, counts, np.nan)
        return self.start + means[:, 0], means[:, 1:]

    def save(self) -> list[Any]:
        filled = np.flatnonzero(self.counts[:, 0])
        return [self.start, self.end, self.width, filled, self.sums[filled], self.counts[filled]]

    @classmethod
    def restore(cls, saved: list[Any], channels: int) -> "Trace":
        start, end, width, filled, sums, counts = saved
        trace = cls.starting(start, channels)
        trace.end, trace.width = end, width
        trace.sums[filled], trace.counts[filled] = sums, counts
        if not (0 <= trace.seconds < CELLS * width and trace.counts[0, 0] > 0):
            raise ValueError("a stage's times do not fit its cells")
        return trace


def _merge_pairs(cells: Floats) -> Floats:
    return np.concatenate([cells[::2] + cells[1::2], np.zeros_like(cells[::2])])


@dataclass
class Sniff:
    """One cycle: reference air, the sample, the purge. Only the sample is required."""

    traces: dict[Stage, Trace] = field(default_factory=dict)

    @property
    def exposed(self) -> bool:
        return Stage.SAMPLE in self.traces

    def seconds(self, stage: Stage) -> float:
        return self.traces[stage].seconds if stage in self.traces else 0.0

    def is_ended_by(self, stage: Stage) -> bool:
        """Whether samples of `stage` belong to the next cycle."""
        again = stage == Stage.SAMPLE and Stage.PURGE in self.traces
        return self.exposed and (stage == Stage.REFERENCE or again)

    def add(self, stage: Stage, run: Block) -> None:
        if stage == Stage.PURGE and not self.exposed:
            self.traces.clear()  # the tail of an earlier cycle
            return
        if stage not in self.traces:
            self.traces[stage] = Trace.starting(float(run.times[0]), run.values.shape[1])
        self.traces[stage].add(run.times, run.values)

    def means(self) -> tuple[Floats, Floats]:
        """Times and values through all stages."""
        times, values = zip(*(trace.means() for trace in self.traces.values()), strict=True)
        return np.concatenate(times), np.concatenate(values)

    def save(self) -> list[Any]:
        return [[int(stage), trace.save()] for stage, trace in self.traces.items()]

    @classmethod
    def restore(cls, saved: list[Any], channels: int) -> "Sniff":
        return cls({Stage(stage): Trace.restore(trace, channels) for stage, trace in saved})
