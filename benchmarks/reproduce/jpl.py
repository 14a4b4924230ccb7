"""Zhou and others (2006): twelve gases on 32 films, by the published LM-NLS and by our solver."""

from collections.abc import Iterator

import numpy as np

from benchmarks.jpl import PAPER_BAND, jpl_fit, jpl_fits, jpl_right
from benchmarks.row import Row
from benchmarks.simulated import bench_examples
from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.calibration.scoring import score
from enose_daemon.inference.solver import Solver
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures

# Films that scatter widely, with the weakest responses near the noise.
ARRAY = FilmArray(32, 12, types=16, response=3e-4, noise=1e-5, scatter=0.3)
WIDER_BAND = 0.25
TRIALS = 100


def measure() -> Iterator[Row]:
    taught = bench_examples(
        ARRAY, np.r_[ladder(ARRAY.gases, 5, 4), mixtures(ARRAY.gases, 24)], seed=0
    )
    published, ours = jpl_fit(taught), Solver(taught.analytes, fit_forward(taught))
    for size, what in enumerate(("one gas", "two gases", "three gases"), 1):
        tried = bench_examples(ARRAY, mixtures(ARRAY.gases, TRIALS, size, seed=size), seed=size)
        fits = [jpl_fits(published, response) for response in tried.responses]
        for band in PAPER_BAND, WIDER_BAND:
            right = jpl_right(published, fits, tried.amounts, band, most=3)
            yield Row(f"{what}: published method, {band:.0%} band", 100 * right, "%")
        scores = score(tried.analytes, tried.amounts, ours.solve(tried.patterns()))
        yield Row(f"{what}: enose", 100 * scores.accuracy, "%")
