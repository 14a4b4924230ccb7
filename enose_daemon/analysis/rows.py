"""A table of patterns through the solver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.analysis.accuracy import score_rows
from enose_daemon.files.patterns import PatternTable, patterns_of
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.progress import Progress
from enose_daemon.types.result import Result
from enose_daemon.types.scores import Scores

_PATTERNS_AT_A_TIME = 500


@dataclass(frozen=True)
class Identification:
    results: list[Result]  # one for each row, in order
    ids: list[str] | None = None
    scores: Scores | None = None  # if the table says what was in the air


def identify_rows(table: PatternTable | Floats, model: Model, progress: Progress) -> Identification:
    if not isinstance(table, PatternTable):
        return Identification(_solve(_patterns_in(table, model), model, progress))
    results = _solve(table.patterns(model), model, progress)
    scores = score_rows(model, table.analytes, table.amounts, results) if table.analytes else None
    return Identification(results, table.ids, scores)


def _patterns_in(responses: Floats, model: Model) -> list[Pattern]:
    rows = np.atleast_2d(np.asarray(responses, dtype=float))
    if rows.shape[1:] != (len(model.channels),):
        raise InputError(f"the array is {rows.shape}; the model has {len(model.channels)} channels")
    return patterns_of(rows)


def _solve(patterns: Sequence[Pattern], model: Model, progress: Progress) -> list[Result]:
    solver, results = Solver(model.analytes, model.engine), list[Result]()
    for start in range(0, len(patterns), _PATTERNS_AT_A_TIME):
        progress("identifying", start / len(patterns))
        results += solver.solve(patterns[start : start + _PATTERNS_AT_A_TIME])
    return results
