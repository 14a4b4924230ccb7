"""Joining blocks of samples."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from enose_drivers.block import Block, Floats, Stage


def join_blocks(blocks: Sequence[Block]) -> Block:
    """One block. Where only some have a stage or a climate, the rest are sample air or NaN."""
    if len(blocks) == 1:
        return blocks[0]

    def joined(field: str, filler: np.generic) -> Any:
        parts = [getattr(block, field) for block in blocks]
        if all(part is None for part in parts):
            return None
        pairs = zip(blocks, parts, strict=True)
        return np.concatenate([np.full(len(b), filler) if p is None else p for b, p in pairs])

    return Block(
        np.concatenate([block.times for block in blocks]),
        np.concatenate([block.values for block in blocks]),
        joined("stages", np.uint8(Stage.SAMPLE)),
        joined("temperature", np.float64("nan")),
        joined("humidity", np.float64("nan")),
    )


def gather_blocks(blocks: Iterable[Block], rows: int) -> Iterator[Block]:
    """The same samples, in blocks of at least `rows`, but for the last."""
    waiting: list[Block] = []
    count = 0
    for block in blocks:
        waiting.append(block)
        count += len(block)
        if count >= rows:
            yield join_blocks(waiting)
            waiting, count = [], 0
    if count:
        yield join_blocks(waiting)


def window_means(
    samples: Iterable[tuple[Floats, Floats]], starts: Floats, ends: Floats
) -> tuple[Floats, Floats]:
    """Each column's mean from each start to before its end, and the number of values in that.

    `samples` are pieces of times and their rows of values. Failed reads are left out, and a mean
    with a value off scale is infinite.
    """
    totals: Any = 0.0
    for times, values in samples:
        order = np.argsort(times, stable=True)
        times, values = times[order], values[order]
        finite = np.where(np.isfinite(values), values, 0.0)
        parts = np.stack(
            [finite, ~np.isnan(values), np.nan_to_num(values - finite, posinf=1, neginf=-1)]
        )
        running = np.pad(parts.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        totals += running[:, times.searchsorted(ends)] - running[:, times.searchsorted(starts)]
    sums, counts, off_scale = totals
    means = sums / np.where(counts > 0, counts, np.nan)
    return np.where(off_scale, np.copysign(np.inf, off_scale), means), counts
