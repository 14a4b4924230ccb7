"""Decimation: means over bins that are fixed in sample time."""

from itertools import pairwise

import numpy as np

from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats, Ints
from enose_drivers.block import Block, Stage

# Keeps the edges away from round times, where rounding would decide a sample's bin.
EDGE_PHASE = 0.37
CLIMATE_COLUMNS = 2


class Binner(State):
    """The first sample past an edge closes its bin, so a slow device's samples wait for nothing.

    A bin has its last sample's time, stage, temperature and humidity.
    """

    edge: float | None = None
    total: Floats | None = None
    count: Floats | None = None

    def push(self, block: Block, step: float) -> Block:
        if not len(block):
            return block
        edges = np.floor(block.times / step + EDGE_PHASE)
        closing = np.empty(len(edges), np.bool_)
        closing[0] = edges[0] != self.edge
        np.not_equal(edges[1:], edges[:-1], out=closing[1:])
        self.edge = float(edges[-1])
        lasts = np.flatnonzero(closing)
        if len(lasts) == len(block) and self.total is None:
            return block
        totals, counts = _sums(block.values, lasts + 1)
        if self.total is not None:
            totals[0] += self.total
            counts[0] += self.count
        self.total, self.count = (None, None) if closing[-1] else (totals[-1], counts[-1])
        return Block(
            block.times[lasts],
            totals[: len(lasts)] / counts[: len(lasts)],
            None if block.stages is None else block.stages[lasts],
            None if block.temperature is None else block.temperature[lasts],
            None if block.humidity is None else block.humidity[lasts],
        )


def stages_of(block: Block) -> Ints:
    if block.stages is None:
        return np.full(len(block), Stage.SAMPLE, np.int64)
    return block.stages.astype(np.int64)


def climate_of(block: Block) -> Floats:
    """Temperature and humidity as two columns, NaN where the device has none."""
    climate = np.full((len(block), CLIMATE_COLUMNS), np.nan)
    for column, values in enumerate((block.temperature, block.humidity)):
        if values is not None:
            climate[:, column] = values
    return climate


def _sums(values: Floats, cuts: Ints) -> tuple[Floats, Floats]:
    """The total and the count of the good reads in each stretch between cuts."""
    bounds = np.concatenate([[0], cuts[cuts < len(values)], [len(values)]])
    totals = _totals(values, bounds)
    if not np.isnan(totals).any():
        return totals, np.diff(bounds)[:, None] * np.ones(values.shape[1])
    good = ~np.isnan(values)
    return _totals(np.where(good, values, 0.0), bounds), _totals(good.astype(float), bounds)


def _totals(values: Floats, bounds: Ints) -> Floats:
    if len(values) < 256 * (len(bounds) - 1):
        return np.add.reduceat(values, bounds[:-1])
    # Over long stretches a product with ones is several times faster than a sum.
    return np.array([np.ones(b - a) @ values[a:b] for a, b in pairwise(bounds)])
