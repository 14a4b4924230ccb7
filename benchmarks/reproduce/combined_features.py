"""Combined discriminant features in noise: 8 gases x 20 sniffs on 16 films, in 8 folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.row import Row
from enose_daemon.calibration.discriminant.export import Fixed
from enose_daemon.calibration.sniffs.methods import combined_features
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import Select
from enose_sim import FilmArray
from enose_sim.films import Films

CHANNELS, GASES, SNIFFS, FOLDS = 16, 8, 20, 8
STEP = 2.0  # the paper samples twenty times as fast, which the films do not need
STAGES = {"whole": (0, 200), "stabilise": (0, 30), "expose": (30, 90), "purge": (90, 200)}
COMPONENTS = 105  # the paper's
NOISE = (0, 2, 3, 4)  # added to every sniff, in each value's standard deviations


def measure() -> Iterator[Row]:
    sniffs, gases = _sniffs()
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    for deviation in NOISE:
        noisy = np.random.default_rng(0).normal(sniffs, deviation * sniffs.std(axis=0))
        for name, method in _methods().items():
            model = make_pipeline(StandardScaler(), method)
            shares = cross_val_score(model, noisy, gases, cv=folds, error_score="raise")
            yield Row(f"noise {deviation}: {name}", 100 * shares.mean(), "%")
    # Not in the paper: noise that the calibration never saw.
    for name, method in _methods().items():
        model = make_pipeline(StandardScaler(), method)
        shares = [
            model.fit(sniffs[train], gases[train]).score(noisy[test], gases[test])
            for train, test in folds.split(sniffs, gases)
        ]
        yield Row(f"noise {NOISE[-1]}, in tests only: {name}", 100 * float(np.mean(shares)), "%")


def _methods() -> dict[str, Any]:
    def extractor() -> Any:
        return make_pipeline(PCA(COMPONENTS, svd_solver="full"), LinearDiscriminantAnalysis())

    parts = {
        name: Select(columns=np.arange(int(start / STEP) * CHANNELS, int(end / STEP) * CHANNELS))
        for name, (start, end) in STAGES.items()
    }
    alone = {
        f"features of {name} alone": make_pipeline(
            Fixed([part]), extractor(), KNeighborsClassifier(1)
        )
        for name, part in parts.items()
    }
    return {"combined features": combined_features([*parts.values()], extractor()), **alone}


def _sniffs() -> tuple[Floats, Ints]:
    """Each sniff's dR/R0 as one vector. The gases take turns, at 50-100 % of their ranges."""
    array = FilmArray(CHANNELS, GASES, noise=2e-4, scatter=0.1)
    rng = np.random.default_rng(0)
    times = np.arange(0, STAGES["whole"][1], STEP)
    start, end = STAGES["expose"]
    gases = np.arange(GASES * SNIFFS) % GASES
    sniffs = []
    for number, gas in enumerate(gases):
        air = np.zeros((len(times), GASES))
        air[(times >= start) & (times < end), gas] = array.gases[gas].high * rng.uniform(0.5, 1)
        ohms = Films(array, number).sample(times + 600 * number, air).values
        sniffs.append((ohms / ohms[times < start].mean(axis=0) - 1).ravel())
    return np.array(sniffs), gases
