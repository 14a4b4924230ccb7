"""Which channels resolve the most."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from enose_daemon.analysis.resolving.power import resolving_power
from enose_daemon.analysis.resolving.space import SensorSpace

Ranked = list[tuple[tuple[int, ...], float]]

MOST_CANDIDATES = 64  # pairs grow as the square of this


def rank(space: SensorSpace, channels: Sequence[int], size: int, dimensions: int) -> Ranked:
    """Every set of `size` among `channels`, the best first."""
    sets = combinations(channels, size)
    scored = ((chosen, resolving_power(space.on(chosen), dimensions)) for chosen in sets)
    return sorted(scored, key=lambda entry: -entry[1])


def shortlist(singles: Ranked, least: int = 0) -> list[int]:
    """All channels, or on a long spectrum the best of each run of neighbours."""
    power = {chosen[0]: value for chosen, value in singles}
    runs = np.array_split(sorted(power), min(len(power), max(MOST_CANDIDATES, least)))
    return [int(max(run, key=power.__getitem__)) for run in runs]


def forward_selection(
    space: SensorSpace, start: Sequence[int], channels: Sequence[int], count: int, dimensions: int
) -> list[int]:
    """`start`, and then whichever channel adds most, until there are `count`."""
    chosen = list(start)
    while len(chosen) < count:
        left = [channel for channel in channels if channel not in chosen]
        powers = [resolving_power(space.on([*chosen, new]), dimensions) for new in left]
        chosen.append(left[int(np.argmax(powers))])
    return chosen
