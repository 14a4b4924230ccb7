"""Simulated arrays, calibrated once for all the forward engine's tests."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.calibration.scoring import score
from enose_daemon.inference.solver import Solver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.forward import ForwardEngine
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures
from tests.examples import examples_of


def accuracy(engine, examples):
    results = Solver(examples.analytes, engine).solve(examples.patterns())
    return score(examples.analytes, examples.amounts, results).accuracy


@dataclass(frozen=True)
class Bench:
    """The engine knows the first of the array's gases; the rest are strangers."""

    array: FilmArray
    analytes: tuple[Analyte, ...]
    engine: ForwardEngine

    @cached_property
    def solver(self):
        return Solver(self.analytes, self.engine)

    @property
    def tops(self):
        """A row for each of the array's gases, alone at the top of its range."""
        return np.diag([float(gas.high) for gas in self.array.gases])

    def mixtures(self, count, size):
        known = mixtures(self.array.gases[: len(self.analytes)], count, size, seed=size)
        return np.pad(known, ((0, 0), (0, len(self.array.gases) - known.shape[1])))

    def responses(self, amounts):
        return self.array.patterns(np.atleast_2d(amounts), seed=99)

    def read(self, responses, **fields):
        return self.solver.solve([Pattern(response=row, **fields) for row in responses])

    def scores(self, amounts):
        results = self.read(self.responses(amounts))
        return score(self.analytes, amounts[:, : len(self.analytes)], results)


@cache
def bench(channels=24, known=6, strangers=2, pairs=12, repeats=3, **physics):
    array = FilmArray(channels, known + strangers, **({"scatter": 0.05} | physics))
    gases = array.gases[:known]
    amounts = np.vstack([ladder(gases, 4, repeats), mixtures(gases, pairs)])
    responses = array.patterns(np.pad(amounts, ((0, 0), (0, strangers))))
    examples = examples_of(responses, amounts, array.names[:known])
    examples = replace(examples, time_constants=array.time_constants[:known])
    return Bench(array, examples.analytes, fit_forward(examples))
