"""All stages of the stream, beside a bare low-pass filter on the same blocks."""

import timeit
import tracemalloc
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from scipy.signal import butter, sosfilt

from benchmarks.cabin import calibrated
from benchmarks.row import Row, best_seconds
from enose_daemon.stream.opening import open_stream
from enose_daemon.types.model import Model
from enose_drivers.block import Block
from enose_sim import FilmArray, Release

ARRAY = FilmArray(16, 4, seed=11)
RATE, BLOCK_SECONDS = 31_250, 0.1
SHORTEST_BIN = 0.1


def measure() -> Iterator[Row]:
    model = calibrated(ARRAY)
    assert model.stream is not None
    # Bins as short as calibration ever makes them, which is the most work.
    quick = model.stream.model_copy(update={"step": SHORTEST_BIN})
    fast = model.model_copy(update={"stream": quick})
    leak = [Release(30, 60, {"ammonia": 50})]
    for what, own, releases in (
        ("3 s bins", model, []),
        ("0.1 s bins", fast, []),
        ("0.1 s bins, half in gas", fast, leak),
    ):
        blocks = _fast_blocks(releases)
        ours = best_seconds(partial(_run, own, blocks)) / len(blocks)
        bare = best_seconds(partial(_filter, blocks)) / len(blocks)
        yield Row(f"16 channels at 31,250 Hz, {what}", ours * 1e6, "us", bare * 1e6, "sosfilt")

    short, long = _slow_blocks(1), _slow_blocks(10)
    # Ten short runs to one long, so that both meet the same spells of a slower machine.
    once = min(timeit.repeat(partial(_run, model, short), number=10)) / 10
    tenfold = best_seconds(partial(_run, model, long), 5)
    yield Row("ten days at 3 s, time", tenfold, "s", once, "one day")
    yield Row("ten days at 3 s, memory", _peak(model, long), "MiB", _peak(model, short), "one day")


def _fast_blocks(releases: Sequence[Release]) -> list[Block]:
    """A minute, in which one second of full-rate noise repeats."""
    slow = ARRAY.recording(releases, 60, BLOCK_SECONDS, seed=1)
    count = round(RATE * BLOCK_SECONDS)
    return [
        Block(time + np.arange(count) / RATE, level + _noise(count)[turn % 10])
        for turn, (time, level) in enumerate(zip(slow.times, slow.values, strict=True))
    ]


@cache
def _noise(count: int) -> list[np.ndarray]:
    return list(np.random.default_rng(0).normal(0, 0.3, (10, count, len(ARRAY.channels))))


def _slow_blocks(days: int) -> list[Block]:
    samples = ARRAY.recording([], days * 86_400, seed=1)
    whole = Block(samples.times, samples.values)
    return [whole[first : first + 4096] for first in range(0, len(whole), 4096)]


def _run(model: Model, blocks: Sequence[Block]) -> None:
    stream = open_stream(model, quiet_interval=2.0 if len(blocks[0]) < 4096 else np.inf)
    for block in blocks:
        stream.push(block)


def _filter(blocks: Sequence[Block]) -> None:
    sections = butter(4, 2, fs=RATE, output="sos")
    state = np.zeros((len(sections), 2, len(ARRAY.channels)))
    for block in blocks:
        _, state = sosfilt(sections, block.values, axis=0, zi=state)


def _peak(model: Model, blocks: Sequence[Block]) -> float:
    tracemalloc.start()
    _run(model, blocks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20
