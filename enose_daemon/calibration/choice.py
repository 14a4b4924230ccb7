"""The engine that does best on held-out examples."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from enose_daemon.calibration.discriminant.committee import fit_committee
from enose_daemon.calibration.discriminant.tracking import fit_tracking
from enose_daemon.calibration.discriminant.uncertainty import (
    USUAL_SHARE,
    held_out_limits,
    with_uncertainty,
)
from enose_daemon.calibration.flattery import cautions
from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.calibration.forward.limits import detection_limits
from enose_daemon.calibration.sniffs.methods import sniff_methods
from enose_daemon.calibration.validation.estimate import accuracy_interval, selection_bias
from enose_daemon.calibration.validation.folds import describe_folds, folds
from enose_daemon.calibration.validation.groups import Grouping, independent_groups
from enose_daemon.calibration.validation.method import Method
from enose_daemon.calibration.validation.trial import (
    Trial,
    credit,
    cross_validate,
    held_out,
    marks_of,
    score_trials,
    within,
)
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import ForwardEngine
from enose_daemon.types.model import Engine
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.scores import Scores

EngineKind = Literal["forward", "discriminant"]

FORWARD = Method("forward model", fit_forward)
COMMITTEE = Method("committee", fit_committee)
LEAST_USUAL_MISFIT = 0.6  # however precise an array is, it need not stay that precise
TIE = 1.0  # standard errors


class Choice(NamedTuple):
    engine: Engine
    analytes: tuple[Analyte, ...]  # with their detection limits
    scores: Scores | None  # None when the examples were too few to hold any out
    cautions: tuple[str, ...] = ()  # why a score may flatter
    trials: Sequence[Trial] = ()  # the winner's, one for each fold
    bias: float = 0.0  # the accuracy that it owed to being chosen, which `scores` is without


def methods_for(examples: Examples, engine: EngineKind | None = None) -> list[Method]:
    """What is worth trying on these examples. With nothing to hold out, the order decides."""
    if engine == "forward":
        return [FORWARD]
    if examples.kind == "tracking":
        return [Method("tracking kernel", fit_tracking)]
    methods = sniff_methods() if examples.kind == "sniff" else [COMMITTEE]
    measured = all(analyte.unit is not None for analyte in examples.analytes)
    return [FORWARD, *methods] if engine is None and measured else methods


def choose_engine(
    given: Examples, engine: EngineKind | None = None, progress: Progress = silent
) -> Choice:
    """Cross-validate every method, then fit the winner to all the examples."""
    _require_examples(given)
    grouped = independent_groups(given)
    # Stretches are too few, and too uneven, to tune a method on. They only test it.
    examples = given if grouped.grouping is Grouping.STRETCH else grouped.examples
    methods = {method.name: method for method in methods_for(examples, engine)}
    splits = folds(grouped.examples)
    trials = cross_validate(list(methods.values()), examples, splits, progress)
    finished = {name: done for name, done in trials.items() if done and len(done) == len(splits)}
    credits = {name: credit(examples, done) for name, done in finished.items()}
    names = [_winner(examples, credits)] if finished else list(methods)
    name, fitted = _first_that_fits([methods[name] for name in names], examples, progress)
    won = finished.get(name, [])
    if fitted.kind == "forward":
        fitted = _with_usual_misfit(fitted, won)
        limits = detection_limits(fitted, examples.analytes)
    else:
        assert fitted.kind == "discriminant"
        fitted, won = with_uncertainty(fitted.model_copy(update={"method": name}), examples, won)
        limits = held_out_limits(examples, won)
    analytes = with_limits(examples.analytes, limits)
    tried = {n: score_trials(examples, done) for n, done in (trials | {name: won}).items() if done}
    accuracies = {n: scores.accuracy for n, scores in tried.items()}
    warnings = tuple(cautions(given, grouped, methods[name], accuracies))
    if not won:
        return Choice(fitted, analytes, None, warnings)
    groups, right = grouped.examples.groups[held_out(won)[0]], marks_of(examples, won).right
    bias = selection_bias(
        {each: marks_of(examples, done).right for each, done in finished.items()},
        groups,
        lambda rows: _winner(examples, {each: own[rows] for each, own in credits.items()}),
    )
    accuracy = max(accuracies[name] - bias, 0.0)
    told = {
        "method": name,
        "validation": describe_folds(grouped.examples, splits, grouped.grouping),
        "candidates": accuracies,
        "accuracy": accuracy,
        "interval": accuracy_interval(accuracy, right, groups),
    }
    return Choice(fitted, analytes, tried[name].model_copy(update=told), warnings, won, bias)


def _with_usual_misfit(engine: ForwardEngine, trials: list[Trial]) -> ForwardEngine:
    misfits = [each.misfit for trial in trials for each in trial.results if each.misfit is not None]
    factor = max(float(np.quantile(misfits, USUAL_SHARE)), LEAST_USUAL_MISFIT) if misfits else 1.0
    return engine.model_copy(update={"usual_misfit": factor * engine.usual_misfit})


def _first_that_fits(
    methods: Sequence[Method], examples: Examples, progress: Progress
) -> tuple[str, Engine]:
    refusals = []
    for method in methods:
        progress(f"fitting {method.name}", 0.99)
        try:
            return method.name, method.fit(examples)
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _require_examples(examples: Examples) -> None:
    if not (examples.amounts > 0).any():
        raise InputError("no example has a gas in it: give at least one exposure to each analyte")
    unseen = np.flatnonzero(~(examples.amounts > 0).any(axis=0))
    if len(unseen):
        names = ", ".join(examples.analytes[i].name for i in unseen)
        raise InputError(f"no example holds {names}: measure it, or leave it out")


def _winner(examples: Examples, credits: dict[str, Floats]) -> str:
    """The forward engine wins a tie: it also reads mixtures that calibration never saw."""
    tied = within(credits, TIE)
    if examples.kind == "sniff":  # their methods are listed from the safest
        return next(name for name in credits if name in tied)
    return FORWARD.name if FORWARD.name in tied else tied[0]


def with_limits(analytes: Sequence[Analyte], limits: Sequence[float | None]) -> tuple[Analyte, ...]:
    return tuple(
        analyte.model_copy(update={"detection_limit": limit})
        for analyte, limit in zip(analytes, limits, strict=True)
    )
