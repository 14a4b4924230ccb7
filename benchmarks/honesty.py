"""The accuracy that `calibrate` prints, beside what its model then does on fresh data."""

from collections.abc import Iterator

import numpy as np

from benchmarks.row import Row
from benchmarks.simulated import bench_examples
from enose_daemon.calibration.choice import EngineKind, choose_engine
from enose_daemon.calibration.scoring import score
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Floats
from enose_sim import FilmArray
from enose_sim.scenarios import mixtures

CALIBRATIONS = 20
FRESH_ROWS = 1000


def measure() -> Iterator[Row]:
    printed, low, high, fresh = np.array([_calibration(n) for n in range(CALIBRATIONS)]).T
    name = f"{CALIBRATIONS} calibrations"
    yield Row(f"{name}: printed accuracy, mean", printed.mean(), "share", fresh.mean(), "fresh")
    yield Row(f"{name}: mean distance from the fresh one", np.abs(printed - fresh).mean(), "share")
    held = (low <= fresh) & (fresh <= high)
    yield Row(f"{name}: the 90 % interval held it", held.mean(), "share")
    yield Row(f"{name}: the interval's mean width", (high - low).mean(), "share")


def _calibration(seed: int) -> tuple[float, float, float, float]:
    """The printed accuracy and its interval, then the accuracy on fresh exposures.

    Arrays have 4 to 24 sensors, 2 to 7 gases, 6 to 30 exposures of each, and scatter by 3 to 35 %.
    Every other one is held to the discriminant engine.
    """
    rng = np.random.default_rng(seed)
    sensors, gases = int(rng.integers(4, 25)), int(rng.integers(2, 8))
    array = FilmArray(sensors, gases, seed=seed, response=1e-3, scatter=rng.uniform(0.03, 0.35))
    engine: EngineKind | None = "discriminant" if seed % 2 else None
    bench = bench_examples(array, _plan(array, gases * int(rng.integers(6, 31)), seed))
    choice = choose_engine(bench, engine)
    later = bench_examples(array, _plan(array, FRESH_ROWS, seed + CALIBRATIONS), seed=1)
    results = Solver(choice.analytes, choice.engine).solve(later.patterns())
    assert choice.scores
    assert choice.scores.interval
    fresh = score(later.analytes, later.amounts, results).accuracy
    return choice.scores.accuracy, *choice.scores.interval, fresh


def _plan(array: FilmArray, rows: int, seed: int) -> Floats:
    """Eight in ten are single gases, one is a pair, and one is clean air."""
    singles = mixtures(array.gases, rows - 2 * (rows // 10), 1, seed)
    pairs = mixtures(array.gases, rows // 10, 2, seed + 1)
    return np.random.default_rng(seed).permutation(np.vstack([singles, pairs, 0 * pairs]))
