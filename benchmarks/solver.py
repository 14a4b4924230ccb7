"""Our solver beside the paper's multi-start LM-NLS: time for a pattern, and the share right."""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.jpl import JplModel, jpl_fit, jpl_fits, jpl_right, jpl_solve
from benchmarks.row import Row
from benchmarks.simulated import bench_examples
from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.calibration.scoring import score
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures

# Channels, analytes, the most gases at once, and patterns of each size to score.
PROBLEMS = ((32, 12, 3, 40), (64, 30, 4, 15))
BANDS = (0.05, 0.1, 0.25, 0.5, 0.75)


def measure() -> Iterator[Row]:
    for problem in PROBLEMS:
        yield from _measure(*problem)


def jpl_like(channels: int, gases: int) -> FilmArray:
    """As weak and as variable as the paper reports its array to be."""
    return FilmArray(channels, gases, response=3e-4, noise=1e-5, scatter=0.3)


def _measure(channels: int, gases: int, most: int, count: int) -> Iterator[Row]:
    array, name = jpl_like(channels, gases), f"{channels} channels, {gases} analytes"
    plan = np.vstack([ladder(array.gases, levels=5, repeats=4), mixtures(array.gases, 2 * gases)])
    examples = bench_examples(array, plan)
    yield Row(
        f"{name}: fit {len(plan)} exposures", _cpu_seconds(lambda: fit_forward(examples), 1), "s"
    )
    solver, paper = Solver(examples.analytes, fit_forward(examples)), jpl_fit(examples)
    tests = [
        bench_examples(array, mixtures(array.gases, count, size, seed=size), seed=size)
        for size in range(1, most + 1)
    ]
    yield from _times(name, solver, paper, [x for test in tests for x in test.patterns()], most)

    by_band = np.array([_paper_right(paper, test, most) for test in tests]).T
    best = int(by_band.sum(axis=1).argmax())
    for size, (test, theirs) in enumerate(zip(tests, by_band[best], strict=True), 1):
        ours = score(test.analytes, test.amounts, solver.solve(test.patterns())).accuracy
        what = f"{name}: {size} at once, read right"
        if theirs:
            yield Row(what, ours, "share", theirs, f"the paper, at its best band ({BANDS[best]})")
        else:
            yield Row(f"{what} (the paper: none)", ours, "share")


def _times(
    name: str, solver: Solver, paper: JplModel, patterns: list[Pattern], most: int
) -> Iterator[Row]:
    few = patterns[:: len(patterns) // 8]
    theirs = np.mean([_cpu_seconds(partial(jpl_solve, paper, x.response, most=most)) for x in few])
    singly = np.mean([_cpu_seconds(partial(solver.solve, [x]), 9) for x in few])
    together = _cpu_seconds(lambda: solver.solve(patterns), 9) / len(patterns)
    beside = float(1e3 * theirs), "the paper's starts on SciPy"
    yield Row(f"{name}: one pattern at a time", float(1e3 * singly), "ms", *beside)
    yield Row(f"{name}: a table of {len(patterns)}, each", 1e3 * together, "ms", *beside)


def _cpu_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """Not wall time: on a busy machine that would favour the shorter job, which is ours."""
    return min(timeit.repeat(job, timer=time.process_time, repeat=repeats, number=1))


def _paper_right(paper: JplModel, test: Examples, most: int) -> Floats:
    """The share right, for each band."""
    fits = [jpl_fits(paper, response) for response in test.responses]
    return np.array([jpl_right(paper, fits, test.amounts, band, most) for band in BANDS])
