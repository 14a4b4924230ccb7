"""The four case studies of the resolving-power paper."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy.stats import spearmanr

from benchmarks.row import Row
from benchmarks.simulated import bench_examples
from enose_daemon.analysis.resolving.power import resolving_power
from enose_daemon.analysis.resolving.space import sensor_space
from enose_daemon.analysis.resolving.study import study
from enose_sim import FilmArray

SHARES = np.repeat(list(product(np.linspace(0.1, 1, 5), repeat=2)), 8, axis=0)
ARRAYS = 10


def measure() -> Iterator[Row]:
    yield from _selectivity()
    yield from _feature_selection()


def _selectivity() -> Iterator[Row]:
    """The paper's two Clifford-Tuma sensors, from selective to identical."""
    steps = np.linspace(0, 2, 41)
    for name, scaled in ("noise 1 % of the span", True), ("fixed noise", False):
        powers = [_pair_power(step, 0.01 if scaled else 0.002, scaled) for step in steps]
        yield Row(f"{name}: two selective sensors", powers[0], "mixtures")
        yield Row(f"{name}: two identical sensors", powers[-1], "mixtures")
        yield Row(f"{name}: rank correlation with selectivity", spearmanr(-steps, powers)[0], "")


def _pair_power(step: float, noise: float, scaled: bool) -> float:
    own, other = 0.12 ** (1 + step), 0.12 ** (5 - step)
    ppm = 1000 * SHARES
    clean = (1 + ppm @ np.array([[own, other], [other, own]])) ** -0.5
    spread = noise * (np.ptp(clean) if scaled else 1)
    measured = clean + spread * np.random.default_rng(0).normal(size=clean.shape)
    return resolving_power(sensor_space(ppm, measured), 2)


def _feature_selection() -> Iterator[Row]:
    """Two gases on 16 saturating films whose noise grows with their response."""
    ratios = []
    for seed in range(ARRAYS):
        array = FilmArray(16, 2, seed=seed, saturation=0.6, scatter=0.03)
        found = study(bench_examples(array, SHARES * [gas.high for gas in array.gases]))
        best = found.pairs[0]
        local = [part.best_pair for part in found.partitions if part.best_pair]
        ratios.append(
            [
                best.power / found.power,
                sum(pair.power for pair in local) / best.power,
                found.uneven_power / found.power,
                len({pair.channels for pair in local}),
            ]
        )
    pair, parts, uneven, different = np.median(ratios, axis=0)
    yield Row("best pair over all channels on two components", pair, "x")
    yield Row("four partitions' best pairs over the one best pair", parts, "x")
    yield Row("local noise over pooled noise", uneven, "x")
    yield Row("different best pairs among the four partitions", different, "")
