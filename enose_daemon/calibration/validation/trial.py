"""Candidates tried on held-out examples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from enose_daemon.calibration.scoring import Marks, mark, score
from enose_daemon.calibration.validation.folds import Fold
from enose_daemon.calibration.validation.method import Method
from enose_daemon.inference.solver import Solver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Engine
from enose_daemon.types.progress import Progress
from enose_daemon.types.result import Result
from enose_daemon.types.scores import Scores

MOST_TESTED = 600  # rows of one fold; more would not change the choice
HOPELESS = 2.5  # standard errors behind the leader


class Trial(NamedTuple):
    """An engine fitted to one fold's training rows, and its results on the test `rows`."""

    engine: Engine
    rows: Ints
    results: list[Result]
    analytes: tuple[Analyte, ...]  # those that the training rows hold
    held_out: Ints  # all of the fold's test rows, of which `rows` may be a sample


def run_fold(method: Method, examples: Examples, fold: Fold) -> Trial:
    train = examples[fold.train]
    seen = np.flatnonzero(train.amounts.any(axis=0))
    train = replace(
        train,
        analytes=tuple(train.analytes[i] for i in seen),
        amounts=train.amounts[:, seen],
        time_constants=None if train.time_constants is None else train.time_constants[seen],
    )
    engine = method.fit(train)
    rows = np.sort(np.random.default_rng(0).permutation(fold.test)[:MOST_TESTED])
    results = Solver(train.analytes, engine).solve(examples[rows].patterns())
    return Trial(engine, rows, results, train.analytes, fold.test)


def cross_validate(
    methods: Sequence[Method], examples: Examples, folds: Sequence[Fold], progress: Progress
) -> dict[str, list[Trial]]:
    """Each method's trials. One that falls hopelessly behind, or cannot be fitted, has fewer."""
    trials: dict[str, list[Trial]] = {method.name: [] for method in methods}
    running = list(methods)
    for number, fold in enumerate(folds):
        for place, method in enumerate(running):
            progress(f"trying {method.name}", (number + place / len(running)) / len(folds))
            try:
                trials[method.name].append(run_fold(method, examples, fold))
            except InputError:
                continue
        credits = {
            name: credit(examples, done) for name, done in trials.items() if len(done) > number
        }
        close = within(credits, HOPELESS)
        running = [method for method in running if method.name in close]
    return trials


def credit(examples: Examples, trials: Sequence[Trial]) -> Floats:
    """For each held-out row: half for guessing its analytes, and half for naming and measuring."""
    marks = marks_of(examples, trials)
    return (marks.guessed.astype(float) + marks.right) / 2


def marks_of(examples: Examples, trials: Sequence[Trial]) -> Marks:
    rows, results = held_out(trials)
    return mark(examples.analytes, examples.amounts[rows], results)


def score_trials(examples: Examples, trials: Sequence[Trial]) -> Scores:
    rows, results = held_out(trials)
    return score(examples.analytes, examples.amounts[rows], results)


def held_out(trials: Sequence[Trial]) -> tuple[Ints, list[Result]]:
    rows = np.concatenate([trial.rows for trial in trials])
    return rows, [result for trial in trials for result in trial.results]


def within(credits: dict[str, Floats], errors: float) -> list[str]:
    """Those no more than so many standard errors behind the leader on the same rows, best first."""
    ranked = sorted(credits, key=lambda name: -credits[name].mean())
    gaps = {name: credits[ranked[0]] - credits[name] for name in ranked}
    return [name for name, gap in gaps.items() if gap.sum() <= errors * np.linalg.norm(gap)]
