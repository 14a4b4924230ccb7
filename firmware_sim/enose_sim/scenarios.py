"""Seeded plans of what to release, and when."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from enose_sim.gases import Floats, Gas, Release

CLEAN_START, EXPOSE, RECOVER = 900.0, 240.0, 480.0  # seconds


def ladder(gases: Sequence[Gas], levels: int = 4, repeats: int = 2, seed: int = 0) -> Floats:
    """Each gas alone at `levels` amounts across its range, shuffled. One row of ppm each."""
    steps = np.geomspace([gas.low for gas in gases], [gas.high for gas in gases], levels)
    amounts = np.vstack([np.diag(step) for step in steps] * repeats)
    return np.random.default_rng(seed).permutation(amounts)


def mixtures(gases: Sequence[Gas], count: int, size: int = 2, seed: int = 0) -> Floats:
    """`count` rows of ppm, each with `size` gases at random amounts within their ranges."""
    rng = np.random.default_rng(seed)
    amounts = np.zeros((count, len(gases)))
    for row in amounts:
        for place in rng.choice(len(gases), size, replace=False):
            low, high = gases[place].low, gases[place].high
            row[place] = low * (high / low) ** rng.random()
    return amounts


def in_turn(
    amounts: Iterable[Mapping[str, float]],
    start: float = CLEAN_START,
    expose: float = EXPOSE,
    recover: float = RECOVER,
) -> list[Release]:
    """One release after another, with clean air between."""
    period = expose + recover
    return [
        Release(start + turn * period, start + turn * period + expose, ppm)
        for turn, ppm in enumerate(amounts)
    ]


def named(gases: Sequence[Gas], amounts: Floats) -> list[dict[str, float]]:
    """Rows of ppm as maps from the gases that are present."""
    return [
        {gas.name: round(float(ppm), 3) for gas, ppm in zip(gases, row, strict=True) if ppm}
        for row in amounts
    ]


def bench_plan(
    gases: Sequence[Gas],
    levels: int = 4,
    repeats: int = 2,
    pairs: int = 0,
    expose: float = EXPOSE,
    recover: float = RECOVER,
    seed: int = 0,
) -> list[Release]:
    """A calibration run: the ladder, then `pairs` mixtures of two."""
    amounts = np.vstack([ladder(gases, levels, repeats, seed), mixtures(gases, pairs, 2, seed)])
    return in_turn(named(gases, amounts), expose=expose, recover=recover)


def tour(gases: Sequence[Gas]) -> list[dict[str, float]]:
    """Up to four gases alone at mid-range, then a mixture of the first two."""
    singles = [{gas.name: 0.5 * gas.high} for gas in gases[:4]]
    return [*singles, {gas.name: 0.4 * gas.high for gas in gases[:2]}]
