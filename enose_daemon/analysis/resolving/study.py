"""All that `enose resolving-power` reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from enose_daemon.analysis.resolving.power import resolving_power, uneven_resolving_power
from enose_daemon.analysis.resolving.ranking import forward_selection, rank, shortlist
from enose_daemon.analysis.resolving.space import SensorSpace, sensor_space
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.progress import Progress, silent

USUAL_DIMENSIONS = 4
MOST_DIMENSIONS = 6  # a hull's cost, and the rows that it needs, grow exponentially
MOST_ROWS = 1000  # a longer table is sampled
MOST_SPLITS = 3


@dataclass(frozen=True)
class Selection:
    channels: tuple[str, ...]
    power: float


@dataclass(frozen=True)
class Partition:
    name: str
    rows: int
    power: float
    best_pair: Selection | None  # None if the partition's mixtures lie on a line


@dataclass(frozen=True)
class Study:
    dimensions: int
    power: float
    uneven_power: float
    partitions: list[Partition]
    singles: list[Selection]
    pairs: list[Selection]
    best: Selection | None
    left_out: list[str]  # mostly dead, or constant


def study(
    examples: Examples,
    dimensions: int | None = None,
    best: int | None = None,
    split: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Study:
    """`best` asks for that many channels. `split` names the analytes whose ranges are halved."""
    examples = examples[np.random.default_rng(0).permutation(len(examples))[:MOST_ROWS]]
    usable = _usable(examples.responses)
    names = [name for name, use in zip(examples.channels, usable, strict=True) if use]
    if best is not None and not 1 <= best <= len(names):
        raise InputError(f"--best must be from 1 to the {len(names)} usable channels")
    space = sensor_space(examples.amounts, examples.responses[:, usable])
    dimensions = _dimensions(space, len(examples.analytes), dimensions)

    def named(channels: Sequence[int], power: float) -> Selection:
        return Selection(tuple(names[channel] for channel in channels), power)

    progress("Ranking channels", 0.0)
    singles = rank(space, range(len(names)), 1, dimensions)
    candidates = shortlist(singles, best or 0)
    pairs = rank(space, candidates, 2, dimensions)
    partitions = []
    for name, rows in _partitions(examples, split):
        progress(f"Ranking channels for {name}", 0.5)
        part = space.rows(rows)
        top = rank(part, candidates, 2, dimensions)[:1]
        pair = named(*top[0]) if top and top[0][1] else None
        partitions.append(Partition(name, int(rows.sum()), resolving_power(part, dimensions), pair))
    picked = None
    if best:
        progress("Picking channels", 0.8)
        start = (singles if best == 1 else pairs)[0][0]
        chosen = forward_selection(space, start, candidates, best, dimensions)
        picked = named(chosen, resolving_power(space.on(chosen), dimensions))
    return Study(
        dimensions,
        resolving_power(space, dimensions),
        uneven_resolving_power(space, dimensions),
        partitions,
        [named(*entry) for entry in singles],
        [named(*entry) for entry in pairs],
        picked,
        [name for name in examples.channels if name not in set(names)],
    )


def _usable(responses: Floats) -> Bools:
    live = np.ma.masked_invalid(responses)
    usable = (live.count(axis=0) > len(live) / 2) & (live.ptp(axis=0).filled(0) > 0)
    if not usable.any():
        raise InputError("every channel is dead or constant")
    return usable


def _dimensions(space: SensorSpace, analytes: int, asked: int | None) -> int:
    filled = int(np.linalg.matrix_rank(space.expected - space.expected.mean(axis=0), tol=1e-6))
    if not filled:
        raise InputError("every row is of the same mixture, so there is nothing to tell apart")
    most = min(filled, MOST_DIMENSIONS)
    if asked is not None and not 1 <= asked <= most:
        raise InputError(f"--dimensions must be from 1 to {most} for these data")
    return asked or min(analytes, most, USUAL_DIMENSIONS)


def _partitions(examples: Examples, split: Sequence[str] | None) -> Iterator[tuple[str, Bools]]:
    """Each range is halved at the measured amount nearest its middle, which both halves hold."""
    measured = {a.name: examples.amounts[:, i] for i, a in enumerate(examples.analytes) if a.unit}
    if split is None:
        split = list(measured) if len(examples.analytes) <= MOST_SPLITS else []
    if len(split) > MOST_SPLITS or not set(split) <= set(measured):
        raise InputError(
            f"--split takes up to {MOST_SPLITS} analytes that have amounts. "
            f"These have: {', '.join(measured) or 'none'}"
        )
    halves = []
    for name in split:
        amounts = measured[name]
        cut = amounts[np.abs(amounts - (amounts.min() + amounts.max()) / 2).argmin()]
        halves.append([(f"low {name}", amounts <= cut), (f"high {name}", amounts >= cut)])
    for cell in product(*halves) if halves else ():
        labels, masks = zip(*cell, strict=True)
        if (rows := np.all(masks, axis=0)).any():
            yield ", ".join(labels), rows
