"""The gases that a simulated array can meet, and when they are in the air."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Gas:
    """`low` to `high` is the range of interest, in ppm."""

    name: str
    low: float
    high: float


@dataclass(frozen=True)
class Release:
    """`amounts` (ppm by gas) are in the air for `start <= t < end`, rising over `ramp` seconds."""

    start: float
    end: float
    amounts: Mapping[str, float]
    ramp: float = 0.0


_TOPS = {
    "ammonia": 100,
    "ethanol": 200,
    "toluene": 60,
    "acetone": 300,
    "methanol": 150,
    "benzene": 50,
    "isopropanol": 180,
    "formaldehyde": 20,
    "hexane": 250,
    "dichloromethane": 80,
    "indole": 5,
    "methane": 5000,
}


def common_gases(count: int) -> tuple[Gas, ...]:
    """Contaminants of a closed cabin, and numbered ones after those run out."""
    tops = [*_TOPS.items(), *((f"gas{n + 1}", 100) for n in range(len(_TOPS), count))]
    return tuple(Gas(name, top / 10, float(top)) for name, top in tops[:count])


def air_at(times: Floats, releases: Sequence[Release], names: Sequence[str]) -> Floats:
    """The ppm of each named gas at each of the rising `times`. Overlapping releases add."""
    air = np.zeros((len(times), len(names)))
    for release in releases:
        first, last = np.searchsorted(times, (release.start, release.end))
        share: Floats | float = 1.0
        if release.ramp:
            # Whole seconds, so that fast sampling still sees stretches of constant air.
            share = np.minimum(np.ceil(times[first:last] - release.start) / release.ramp, 1)
        for name, ppm in release.amounts.items():
            air[first:last, names.index(name)] += ppm * share
    return air
