"""Zhou and others (2006): twelve gases on 32 films, by the published LM-NLS and by our solver."""

from collections.abc import Iterator

import numpy as np

from benchmarks.jpl import PAPER_BAND, jpl_choose, jpl_fit, jpl_fits
from benchmarks.row import Row
from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.inference.solver import Solver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures

# Films that scatter widely, with the weakest responses near the noise.
ARRAY = FilmArray(32, 12, types=16, response=3e-4, noise=1e-5, scatter=0.3)
WIDER_BAND = 0.25
TRIALS = 100


def measure() -> Iterator[Row]:
    taught = _examples(np.r_[ladder(ARRAY.gases, 5, 4), mixtures(ARRAY.gases, 24)], seed=0)
    published, ours = jpl_fit(taught), Solver(taught.analytes, fit_forward(taught))
    for size, what in enumerate(("one gas", "two gases", "three gases"), 1):
        tried = _examples(mixtures(ARRAY.gases, TRIALS, size, seed=size), seed=size)
        fits = [jpl_fits(published, response) for response in tried.responses]
        for band in PAPER_BAND, WIDER_BAND:
            found = np.array([jpl_choose(published, each, band, most=3) for each in fits])
            yield Row(f"{what}: published method, {band:.0%} band", _right(tried, found), "%")
        yield Row(f"{what}: enose", _right(tried, _solved(ours, tried)), "%")


def _examples(amounts: Floats, seed: int) -> Examples:
    analytes = tuple(Analyte(name=g.name, unit="ppm", low=g.low, high=g.high) for g in ARRAY.gases)
    responses = ARRAY.patterns(amounts, seed)
    return Examples(ARRAY.channels, analytes, responses, amounts, np.arange(len(amounts)))


def _solved(solver: Solver, examples: Examples) -> Floats:
    """An `unknown` counts as wrong."""
    found = np.zeros_like(examples.amounts)
    for row, result in zip(found, solver.solve(examples.patterns()), strict=True):
        for finding in result.analytes if result.status == "identified" else ():
            row[ARRAY.names.index(finding.name)] = finding.concentration
    return found


def _right(examples: Examples, found: Floats) -> float:
    """The paper's criterion, in per cent: the right gases, each within 50 %."""
    truth = examples.amounts
    return 100 * float((np.abs(found - truth) <= 0.5 * truth).all(axis=1).mean())
