"""Meier, Kittle and Yee: five projections to a plane before kNN, over 50 random splits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.row import Row
from enose_daemon.calibration.projections.classifiers import TunedNeighbours
from enose_daemon.calibration.projections.methods import projections
from enose_daemon.types.data import Floats, Ints
from enose_sim import FilmArray

SPLITS, VAPOURS = 50, 5
AUTHORS_SETS = {"Dataset2.csv": ("computed spectra", 12), "Dataset3.csv": ("rugate filters", 10)}


def measure(folder: Path | None = None) -> Iterator[Row]:
    """`folder` holds the authors' CSV files, with a spectrum a column and vapour after vapour."""
    yield from _experiment("simulated", *_two_substrates())
    if folder is None:
        return
    for file, (name, each) in AUTHORS_SETS.items():
        columns = range(2, 2 + VAPOURS * each)
        path = folder / file
        spectra = np.loadtxt(path, delimiter=",", skiprows=1, usecols=columns, encoding="utf-8")
        yield from _experiment(name, spectra.T, np.repeat(np.arange(VAPOURS), each))


def _two_substrates() -> tuple[Floats, Ints]:
    """As in the paper's third set: five vapours at five strengths, on two unlike sensors."""
    arrays = [FilmArray(438, VAPOURS, seed=seed, noise=2e-4, scatter=0.1) for seed in (0, 1)]
    tops = np.diag([gas.high for gas in arrays[0].gases])
    amounts = np.vstack([tops * strength / 30 for strength in (2, 5, 10, 20, 30)])
    responses = np.vstack([array.patterns(amounts) for array in arrays])
    return responses, np.tile(amounts.argmax(axis=1), len(arrays))


def _experiment(name: str, spectra: Floats, vapours: Ints) -> Iterator[Row]:
    def named(method: str, trained: float) -> Floats:
        model = make_pipeline(StandardScaler(), projections(2)[method], TunedNeighbours())
        splits = StratifiedShuffleSplit(SPLITS, train_size=trained, test_size=0.2, random_state=0)
        return 100 * cross_val_score(model, spectra, vapours, cv=splits, error_score="raise")

    for method in projections(2):
        shares = named(method, 0.8)
        yield Row(f"{name}: {method} names (sd {shares.std():.0f})", shares.mean(), "%")
    for method in ("LDA", "LSR-PCA"):
        for trained in (0.2, 0.4, 0.6):
            yield Row(
                f"{name}: {method}, trained on {trained:.0%}", named(method, trained).mean(), "%"
            )
