"""Every method on the same repeated splits of a user's examples."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from enose_daemon.analysis.comparing.splits import TooFewExamplesError, repeated_folds, thinned
from enose_daemon.analysis.parallel import map_in_parallel
from enose_daemon.calibration.choice import methods_for
from enose_daemon.calibration.projections.methods import projection_methods
from enose_daemon.calibration.scoring import mark, score
from enose_daemon.calibration.validation.folds import Fold, describe_folds, folds
from enose_daemon.calibration.validation.method import Method
from enose_daemon.calibration.validation.trial import run_fold
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.result import Result
from enose_daemon.types.scores import Scores

NOISE_LEVELS = (0.1, 0.3, 1.0)  # times each channel's standard deviation over the examples
TRAINING_SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Standing:
    """One method's record. Every figure is the share of held-out examples that it got right."""

    method: str
    splits: list[float]
    scores: Scores  # over all splits together
    noise: dict[float, float]  # by the noise added to held-out examples
    learning: dict[float, float]  # by the share of each split's training groups that it saw
    seconds: float  # of processor time, to fit and test one split

    @property
    def spread(self) -> float:
        return float(np.std(self.splits))

    def fields(self) -> dict[str, Any]:
        scores = self.scores.model_dump(include={"accuracy", "named", "confusion"})
        curves = {"noise": self.noise, "learning": self.learning}
        return {
            "method": self.method,
            **scores,
            "spread": self.spread,
            "splits": self.splits,
            **{name: [list(point) for point in curve.items()] for name, curve in curves.items()},
            "seconds": self.seconds,
        }


class Comparison(NamedTuple):
    standings: list[Standing]  # best first
    unfit: dict[str, str]  # methods that the examples cannot support, and why
    validation: str


class _Task(NamedTuple):
    method: Method
    fold: Fold
    share: float


class _Outcome(NamedTuple):
    rows: Ints
    results: list[Result]
    right: dict[float, int]  # by noise level
    seconds: float


def compare_methods(
    examples: Examples,
    repeats: int = 3,
    jobs: int = -1,
    cluster: str | None = None,
    progress: Progress = silent,
) -> Comparison:
    """The figures do not depend on `jobs` or `cluster`, which are as in `map_in_parallel`."""
    splits = repeated_folds(examples, repeats)
    methods = {each.name: each for each in methods_for(examples) + projection_methods()}
    first = folds(examples)
    plan = [(fold, 1.0) for fold in splits]
    plan += [(thinned(examples, fold, share), share) for share in TRAINING_SHARES for fold in first]
    tasks = [_Task(method, *step) for step in plan for method in methods.values()]
    outcomes: dict[str, dict[float, list[_Outcome]]] = {name: {} for name in methods}
    unfit = {}
    answers = map_in_parallel(partial(_run, examples), tasks, jobs, cluster)
    for number, (task, answer) in enumerate(zip(tasks, answers, strict=True), 1):
        if isinstance(answer, _Outcome):
            outcomes[task.method.name].setdefault(task.share, []).append(answer)
        elif task.share == 1:
            unfit[task.method.name] = answer
        progress("comparing methods", number / len(tasks))
    standings = [_standing(examples, n, done) for n, done in outcomes.items() if n not in unfit]
    if not standings:
        raise TooFewExamplesError(next(iter(unfit.values())))
    standings.sort(key=lambda standing: -standing.scores.accuracy)
    return Comparison(standings, unfit, describe_folds(examples, splits))


def _run(examples: Examples, task: _Task) -> _Outcome | str:
    started = time.process_time()
    try:
        trial = run_fold(task.method, examples, task.fold)
    except InputError as error:
        return str(error)
    seconds = time.process_time() - started
    solver, tested = Solver(trial.analytes, trial.engine), examples[trial.rows]
    spread = np.ma.masked_invalid(examples.responses).std(axis=0).filled(0)
    results = {0.0: trial.results}
    for level in NOISE_LEVELS if task.share == 1 else ():
        results[level] = solver.solve(_noisy(tested, level * spread, trial.rows[0]).patterns())
    right = {
        level: int(mark(examples.analytes, tested.amounts, found).right.sum())
        for level, found in results.items()
    }
    return _Outcome(trial.rows, trial.results, right, seconds)


def _noisy(examples: Examples, deviations: Floats, seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    responses = rng.normal(examples.responses, deviations)
    histories = None if examples.histories is None else rng.normal(examples.histories, deviations)
    return replace(examples, responses=responses, histories=histories)


def _standing(examples: Examples, method: str, by_share: dict[float, list[_Outcome]]) -> Standing:
    whole = by_share[1]
    rows = np.concatenate([outcome.rows for outcome in whole])
    results = [result for outcome in whole for result in outcome.results]
    return Standing(
        method=method,
        splits=[_accuracy([outcome]) for outcome in whole],
        scores=score(examples.analytes, examples.amounts[rows], results),
        noise={level: _accuracy(whole, level) for level in (0.0, *NOISE_LEVELS)},
        learning={share: _accuracy(by_share[share]) for share in sorted(by_share)},
        seconds=float(np.mean([outcome.seconds for outcome in whole])),
    )


def _accuracy(outcomes: Sequence[_Outcome], noise: float = 0.0) -> float:
    return sum(each.right[noise] for each in outcomes) / sum(len(each.rows) for each in outcomes)
