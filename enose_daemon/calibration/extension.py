"""A model extended with a few new exposures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from enose_daemon.calibration.choice import FORWARD, Choice, methods_for, with_limits
from enose_daemon.calibration.discriminant.transfer import gains_since, with_memory
from enose_daemon.calibration.discriminant.uncertainty import with_reaches_by_classes
from enose_daemon.calibration.forward.adapt import adapt_forward
from enose_daemon.calibration.forward.limits import detection_limits
from enose_daemon.calibration.validation.estimate import accuracy_interval
from enose_daemon.calibration.validation.folds import dealt, testable
from enose_daemon.calibration.validation.groups import independent_groups
from enose_daemon.calibration.validation.method import Method
from enose_daemon.calibration.validation.trial import (
    MOST_TESTED,
    Trial,
    held_out,
    marks_of,
    score_trials,
)
from enose_daemon.inference.forward.curves import expected_response
from enose_daemon.inference.solver import Solver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Engine, Model
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.scores import Scores

FOLDS = 6
TRACKING_FOLDS = 3  # its fits are slow, and its rows many


def extend_engine(model: Model, examples: Examples, progress: Progress = silent) -> Choice:
    """Add a few exposures to a model: of a new gas, on an aged array, or on a second unit.

    The scores are of the new exposures alone, each held out in turn.
    """
    examples = _aligned(model, examples)
    if not examples.amounts.any():
        raise InputError("no example has a gas in it: give at least one exposure")
    engine = model.engine
    extend: Callable[[Examples], Engine]
    if engine.kind == "forward":
        extend = partial(adapt_forward, engine, model.analytes)
        method = FORWARD.name
    else:
        assert engine.kind == "discriminant"
        methods = methods_for(replace(examples, ages=None), engine.kind)
        same = next((each for each in methods if each.name == engine.method), methods[0])
        extend, method = partial(_refit, same, model), same.name
    scores, trials = _score_extension(extend, examples, progress)
    fitted = extend(examples)
    limits = detection_limits(fitted, examples.analytes) if fitted.kind == "forward" else None
    analytes = examples.analytes if limits is None else with_limits(examples.analytes, limits)
    scores = scores and scores.model_copy(update={"method": method})
    return Choice(fitted, analytes, scores, trials=trials)


def channel_gains(model: Model, examples: Examples, extended: Engine) -> Floats:
    """By what factor each channel's response to the model's gases has changed in the extension."""
    old = model.engine
    if old.kind == "discriminant":
        return gains_since(old, _aligned(model, examples))
    assert old.kind == "forward"
    assert extended.kind == "forward"
    # A gas that had only a name may have been learned anew, on another scale.
    tops = np.diag(old.tops)[[each.unit is not None for each in model.analytes]]
    before = expected_response(old, tops)
    after = expected_response(
        extended, np.pad(tops, ((0, 0), (0, len(extended.tops) - len(old.tops))))
    )
    power = (before**2).sum(axis=0)
    return np.divide((before * after).sum(axis=0), power, np.ones_like(power), where=power > 0)


def _aligned(model: Model, examples: Examples) -> Examples:
    """The examples with the model's analytes first, then the new ones. Ranges span both."""
    _require_same_kind(model, examples)
    analytes = {analyte.name.casefold(): analyte for analyte in model.analytes}
    given = np.flatnonzero(examples.amounts.any(axis=0))
    keys = [examples.analytes[column].name.casefold() for column in given]
    for key, column in zip(keys, given, strict=True):
        analytes[key] = _merged(analytes.get(key), examples.analytes[column])
    places = [list(analytes).index(key) for key in keys]
    amounts = np.zeros((len(examples), len(analytes)))
    amounts[:, places] = examples.amounts[:, given]
    taus = None
    if examples.time_constants is not None and len(given):
        taus = np.tile(np.median(examples.time_constants[given], axis=0), (len(analytes), 1))
        taus[places] = examples.time_constants[given]
    return replace(
        examples, analytes=tuple(analytes.values()), amounts=amounts, time_constants=taus
    )


def _stale(model: Model, examples: Examples) -> Bools:
    """The analytes that the model cannot yet read as the aligned examples have them."""
    units = [analyte.unit for analyte in model.analytes]
    return np.array(
        [i >= len(units) or units[i] != new.unit for i, new in enumerate(examples.analytes)]
    )


def _refit(method: Method, model: Model, examples: Examples) -> Engine:
    """A few exposures cannot set intervals or limits, so the model's are kept."""
    old = model.engine
    assert old.kind == "discriminant"
    fresh = _stale(model, examples)
    spreads = np.tile(old.spreads.max(axis=1, keepdims=True), len(fresh))
    spreads[:, ~fresh] = old.spreads[:, ~fresh[: len(model.analytes)]]
    new = method.fit(with_memory(old, examples, fresh))
    assert new.kind == "discriminant"
    update = {
        "method": method.name,
        "spreads": spreads,
        "novelty": old.novelty,
        "confidence": new.confidence and (old.confidence or new.confidence),
    }
    new = with_reaches_by_classes(new.model_copy(update=update), least=old.reach)
    return new.model_copy(update={"usual_distance": old.usual_distance or new.reach / 2})


def _score_extension(
    extend: Callable[[Examples], Engine], examples: Examples, progress: Progress
) -> tuple[Scores | None, list[Trial]]:
    """An exposure is tested only on a model that was extended with another of the same gases.

    The final model has one, so any other test would say how well it does without.
    """
    grouped = independent_groups(examples).examples
    trials = _trials(extend, grouped, progress)
    if not trials and not np.array_equal(grouped.groups, examples.groups):
        grouped, trials = examples, _trials(extend, examples, progress)
    if not trials:
        return None, []
    scores, groups = score_trials(examples, trials), grouped.groups[held_out(trials)[0]]
    interval = accuracy_interval(scores.accuracy, marks_of(examples, trials).right, groups)
    validation = "the new exposures, each held out in turn"
    return scores.model_copy(update={"validation": validation, "interval": interval}), trials


def _trials(
    extend: Callable[[Examples], Engine], examples: Examples, progress: Progress
) -> list[Trial]:
    count, trials = TRACKING_FOLDS if examples.kind == "tracking" else FOLDS, []
    for number, (train, test) in enumerate(testable(examples, dealt(examples, count))):
        progress("testing the extension", number / (count + 1))
        # Rows of a gas that the fold would lack are not tested, and must be learned from.
        lacking = ~examples.amounts[train].any(axis=0)
        learned = np.union1d(train, np.flatnonzero(examples.amounts[:, lacking].any(axis=1)))
        engine, rows = extend(examples[learned]), test[:: len(test) // MOST_TESTED + 1]
        results = Solver(examples.analytes, engine).solve(examples[rows].patterns())
        trials.append(Trial(engine, rows, results, examples.analytes, test))
    return trials


def _merged(old: Analyte | None, new: Analyte) -> Analyte:
    if old is None or old.unit is None:
        return new.model_copy(update={"name": (old or new).name, "detection_limit": new.low})
    if new.unit is None or new.unit.casefold() != old.unit.casefold():
        raise InputError(
            f"the model measures {old.name} in {old.unit}, but the new exposures have "
            f"{new.unit or 'no amounts'}: give them in {old.unit}"
        )
    ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
    return old.model_copy(update={"low": min(ends, default=None), "high": max(ends, default=None)})


def _require_same_kind(model: Model, examples: Examples) -> None:
    engine = model.engine
    if engine.kind == "forward":
        fits = examples.kind != "tracking"
    else:
        assert engine.kind == "discriminant"
        frames = 1 if examples.histories is None else examples.histories.shape[1] + 1
        fits = examples.kind == engine.memory.kind and engine.frames in (1, frames)
    if not fits:
        raise InputError(
            f"the new exposures ({examples.kind}) were not measured as the model's were: "
            "repeat the first calibration's timing, or calibrate anew from all the files"
        )
