"""Mahadevan's thesis: three gases out of four mixtures, on 4 sensor types with 10 copies each."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import hadamard
from scipy.optimize import linear_sum_assignment

from benchmarks.row import Row
from enose_daemon.calibration.separation.fica import Fica, fingerprint_transform
from enose_daemon.calibration.separation.matching import THRESHOLD
from enose_daemon.calibration.separation.sources import find_sources
from enose_daemon.types.data import Bools, Floats
from enose_sim import FilmArray

GASES, TYPES, MIXTURES, REPEATS = 3, 4, 4, 15
TRIALS = 30
# The thesis picks its fingerprints to be independent. On four types, only these are.
INDEPENDENT = 0.5 + 0.4 * hadamard(TYPES)[1:]


def measure() -> Iterator[Row]:
    for decibels in (25, 15, 5):
        fica, pca = _error_rates(decibels, copies=10, independent=True)
        yield Row(f"independent fingerprints, {decibels} dB: FICA misses", fica, "%")
        yield Row(f"independent fingerprints, {decibels} dB: PCA alone misses", pca, "%")
    for decibels in (25, 5):
        fica, _ = _error_rates(decibels, copies=1, independent=True)
        yield Row(f"independent fingerprints, {decibels} dB, one copy: FICA misses", fica, "%")
    fica, _ = _error_rates(25, copies=10, independent=False)
    yield Row("the simulator's own fingerprints, 25 dB: FICA misses", fica, "%")
    yield from _unlabelled_events()


def _error_rates(decibels: float, copies: int, independent: bool) -> Floats:
    """Per cent of gases that no source matches, for FICA and for PCA alone."""
    missed = []
    for seed in range(TRIALS):
        array = FilmArray(TYPES * copies, GASES, seed=seed, types=TYPES, saturation=0, scatter=0)
        tops = np.array([gas.high for gas in array.gases])
        if independent:
            array.sensitivity = 0.01 * np.repeat(INDEPENDENT, copies, axis=1) / tops[:, None]
        responses = _presentations(array, tops, decibels)
        truth = _by_type(array.sensitivity)
        types = [str(channel // copies) for channel in range(TYPES * copies)]
        found = Fica(types, REPEATS).fingerprints(responses, GASES)
        signals = fingerprint_transform(responses.reshape(-1, TYPES, copies).mT, REPEATS)
        axes = np.linalg.svd(signals - signals.mean(axis=1, keepdims=True))[2][:GASES]
        by_fica = np.zeros(GASES) if found is None else _likeness(_by_type(found), truth)
        missed.append([by_fica < THRESHOLD, _likeness(_by_type(axes), truth) < THRESHOLD])
    return 100 * np.mean(missed, axis=(0, 2))


def _presentations(array: FilmArray, tops: Floats, decibels: float) -> Floats:
    """Each mixture, time after time, with noise and a drift that is straight for each type."""
    rng = np.random.default_rng(array.seed)
    shares = rng.dirichlet(np.ones(GASES), MIXTURES)
    clean = array.steady(np.repeat(shares * tops, REPEATS, axis=0))
    size = np.sqrt((clean**2).mean())
    slopes = np.repeat(rng.uniform(0, 0.5, TYPES), len(array.channels) // TYPES)
    drift = size * np.outer(np.tile(np.linspace(-0.5, 0.5, REPEATS), MIXTURES), slopes)
    return clean + drift + size * 10 ** (-decibels / 20) * rng.normal(size=clean.shape)


def _unlabelled_events() -> Iterator[Row]:
    """What a monitor meets: 100 events of one to three gases, on 16 films that scatter by 20 %."""
    plain, refined, counted = list[Bools](), list[Bools](), list[bool]()
    for seed in range(10):
        array, rng = FilmArray(16, GASES, seed=seed, scatter=0.2), np.random.default_rng(seed)
        present = (rng.integers(1, 2**GASES, (100, 1)) >> np.arange(GASES)) & 1
        amounts = present * rng.uniform(0.2, 1, present.shape) * [gas.high for gas in array.gases]
        responses = array.patterns(amounts)
        for refine, scores in (False, plain), (True, refined):
            found = find_sources(responses, GASES, refine=refine).fingerprints
            scores.append(_likeness(found, array.sensitivity) >= 0.9)
        counted.append(len(find_sources(responses).fingerprints) == GASES)
    yield Row("100 events: fingerprints at r >= 0.9, FICA", 100 * float(np.mean(plain)), "%")
    yield Row("100 events: fingerprints at r >= 0.9, refined", 100 * float(np.mean(refined)), "%")
    yield Row("100 events: number of sources right", 100 * float(np.mean(counted)), "%")


def _by_type(rows: Floats) -> Floats:
    return rows.reshape(len(rows), TYPES, -1).mean(axis=2)


def _likeness(found: Floats, truth: Floats) -> Floats:
    """The correlation of each gas with a source of its own."""
    table = np.abs(np.corrcoef(found, truth)[:GASES, GASES:])
    return table[linear_sum_assignment(table, maximize=True)]
