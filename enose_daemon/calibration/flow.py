"""From a user's files to a model."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from enose_daemon.calibration.advice import advise, on_misses
from enose_daemon.calibration.choice import Choice, EngineKind, choose_engine
from enose_daemon.calibration.detection_limits import with_detection_limits
from enose_daemon.calibration.extension import channel_gains, extend_engine
from enose_daemon.calibration.lesson import Lesson
from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.calibration.recordings.table import settings_from_table
from enose_daemon.calibration.replay import Replay, replay
from enose_daemon.calibration.validation.estimate import selection_bias
from enose_daemon.types.data import Ints
from enose_daemon.types.errors import InputError, blaming
from enose_daemon.types.model import Model, Settings
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import Response, StreamSettings

# Below this accuracy in their replay, the other engine or a tracking model may suit the sensors.
WORTH_TRYING_OTHERS = 0.8
# Exposures. From fewer, a tracking model learns their order by heart.
LEAST_TO_TRACK = 12


@dataclass(frozen=True)
class Calibration:
    model: Model  # its `scores` are those on held-out examples
    lesson: Lesson
    advice: list[str]


class _Fit(NamedTuple):
    lesson: Lesson
    choice: Choice
    model: Model
    replayed: Replay | None = None


def fit_model(
    lesson: Lesson,
    engine: EngineKind | None = None,
    response: Response | None = None,
    progress: Progress = silent,
) -> Calibration:
    """`response` declares what a table holds, so that its model can watch raw samples too."""
    if response and lesson.settings:
        raise InputError(f"{lesson.paths[0]}: --response is for tables. A recording shows its own")
    settings = settings_from_table(lesson.examples, response) if response else lesson.settings
    with blaming(lesson.paths[0]):
        fits = [_fitted(replace(lesson, settings=settings), engine, progress)]
        if fits[0].replayed and _is_poor(fits[0].model):
            fits += _alternatives(fits[0], engine, progress)
    model, best = _best(fits)
    return _calibration(model, lesson if response else best.lesson, best.choice)


def extend_model(model: Model, lesson: Lesson, progress: Progress = silent) -> Calibration:
    """The model with a new gas, or adapted to an aged array or a second unit."""
    with blaming(lesson.paths[0]):
        choice = extend_engine(model, lesson.examples, progress)
    settings = model.stream
    if settings and settings.kind == "continuous":
        settings = _with_new_gases(settings, model, lesson, choice)
    update = {"channels": model.channels, "unit": model.unit or lesson.unit}
    extended = _model(lesson, choice, settings).model_copy(update=update)
    extended = _replayed(_Fit(lesson, choice, extended), progress).model
    return _calibration(extended, lesson, choice, is_extension=True)


def _fitted(lesson: Lesson, engine: EngineKind | None, progress: Progress) -> _Fit:
    choice = choose_engine(lesson.examples, engine, progress)
    return _replayed(_Fit(lesson, choice, _model(lesson, choice, lesson.settings)), progress)


def _replayed(fit: _Fit, progress: Progress) -> _Fit:
    """The fit with the scores of the whole pipeline, if it is of recordings."""
    lesson, choice = fit.lesson, fit.choice
    if not (isinstance(fit.model.stream, StreamSettings) and lesson.recordings and choice.scores):
        return fit
    replayed = replay(
        fit.model, lesson.recordings, lesson.exposures, lesson.examples, choice.trials, progress
    )
    if not replayed.cases:
        return fit
    fit = fit._replace(replayed=replayed)
    return fit._replace(model=_with_replay_scores(fit, choice.bias))


def _with_replay_scores(fit: _Fit, bias: float) -> Model:
    assert fit.replayed and fit.choice.scores
    told = fit.choice.scores.model_dump(include={"method", "validation", "candidates"})
    scores = fit.replayed.scores(fit.model.analytes, bias).model_copy(update=told)
    return fit.model.model_copy(update={"scores": scores})


def _is_poor(model: Model) -> bool:
    return model.scores is not None and model.scores.accuracy < WORTH_TRYING_OTHERS


def _alternatives(first: _Fit, engine: EngineKind | None, progress: Progress) -> list[_Fit]:
    """The other engine on the same steady patterns, and a tracking model, where they can serve."""
    lesson, fits = first.lesson, []
    if lesson.examples.kind != "steady":
        return []
    if engine is None and all(analyte.unit for analyte in lesson.examples.analytes):
        other: EngineKind = "discriminant" if first.model.engine.kind == "forward" else "forward"
        with suppress(InputError):  # too few examples for that engine
            fits.append(_fitted(lesson, other, progress))
    exposures = {(x.recording, x.start) for x in lesson.exposures if x.concentration != 0}
    if engine != "forward" and len(exposures) >= LEAST_TO_TRACK:
        examples, settings = learn_from_recordings(
            lesson.recordings, lesson.exposures, progress, tracking=True
        )
        fits.append(
            _fitted(replace(lesson, examples=examples, settings=settings), engine, progress)
        )
    return [fit for fit in fits if fit.replayed]


def _best(fits: list[_Fit]) -> tuple[Model, _Fit]:
    """The fit whose replay did best, and its model with a score that allows for that choice."""
    replays = {str(n): fit.replayed for n, fit in enumerate(fits) if fit.replayed}
    tested = [{case.place for case in each.cases} for each in replays.values()]
    if len(tested) < 2 or not (places := set.intersection(*tested)):
        return fits[0].model, fits[0]
    right, credit = {}, {}
    for name, each in replays.items():
        marks, shared = each.marks(fits[0].model.analytes), [x.place in places for x in each.cases]
        right[name] = marks.right[shared]
        credit[name] = right[name].astype(float) + marks.named[shared]

    def winner(rows: Ints) -> str:
        return max(credit, key=lambda name: credit[name][rows].sum())

    rows = np.arange(len(places))
    best = fits[int(winner(rows))]
    return _with_replay_scores(best, best.choice.bias + selection_bias(right, rows, winner)), best


def _model(lesson: Lesson, choice: Choice, settings: Settings | None) -> Model:
    return Model(
        channels=lesson.examples.channels,
        analytes=choice.analytes,
        engine=choice.engine,
        stream=settings,
        unit=lesson.unit,
        device=lesson.device,
        calibrated_at=time.time(),
        scores=choice.scores,
    )


def _calibration(
    model: Model, lesson: Lesson, choice: Choice, is_extension: bool = False
) -> Calibration:
    if isinstance(model.stream, StreamSettings):
        model = with_detection_limits(model, lesson.examples)
    return Calibration(
        model, lesson, [*on_misses(model), *choice.cautions, *advise(model, lesson, is_extension)]
    )


def _with_new_gases(
    old: StreamSettings, model: Model, lesson: Lesson, choice: Choice
) -> StreamSettings:
    """A few exposures say less of noise and drift than the first calibration did, so those stay."""
    new = lesson.settings or settings_from_table(lesson.examples, old.response)
    assert new.kind == "continuous"
    analytes = [*model.analytes, *lesson.examples.analytes]
    clean_air = new.clean_air or old.clean_air
    if clean_air and not new.clean_air:  # it is as old as it was, though the model is new
        clean_air = clean_air.model_copy(update={"until": clean_air.until or model.calibrated_at})
    if old.tracking:  # its engine and its detector now know the new recording's array
        old, new, analytes = new, old, [*lesson.examples.analytes, *model.analytes]
    else:  # what could go unseen depends on how strongly the sensors answer now
        gains = channel_gains(model, lesson.examples, choice.engine)
        old = old.model_copy(update={"gases": old.gases * gains})
    first = {analyte.name.casefold(): row for row, analyte in reversed(list(enumerate(analytes)))}
    rows = [first[analyte.name.casefold()] for analyte in choice.analytes]
    return old.model_copy(
        update={
            "clean_air": clean_air,
            "gases": np.vstack([old.gases, new.gases])[rows],
            "time_constants": np.vstack([old.time_constants, new.time_constants])[rows],
        }
    )
