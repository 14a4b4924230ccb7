"""Examples from simulated films, and engines fitted to them."""

import numpy as np

from enose_daemon.calibration.scoring import score
from enose_daemon.inference.solver import Solver
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from tests.examples import examples_of

# The first four gases are calibrated, and the last two are strangers.
ARRAY = FilmArray(16, 6, scatter=0.03)
GASES = ARRAY.gases[:4]


def measured(amounts, array=ARRAY, seed=0, **fields):
    """`amounts` has a column for each of the array's first gases."""
    count = amounts.shape[1]
    responses = array.patterns(np.pad(amounts, ((0, 0), (0, len(array.gases) - count))), seed)
    return examples_of(responses, amounts, array.names[:count], **fields)


def solve(choice, responses):
    return Solver(choice.analytes, choice.engine).solve([Pattern(response=r) for r in responses])


def scored(choice, examples):
    results = Solver(choice.analytes, choice.engine).solve(examples.patterns())
    return score(examples.analytes, examples.amounts, results)
