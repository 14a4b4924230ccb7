"""From a user's files to a model."""

import time
from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.calibration.advice import advise
from enose_daemon.calibration.choice import Choice, EngineKind, choose_engine
from enose_daemon.calibration.detection_limits import with_detection_limits
from enose_daemon.calibration.extension import extend_engine
from enose_daemon.calibration.lesson import Lesson
from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.calibration.recordings.table import settings_from_table
from enose_daemon.calibration.replay import replay, replay_scores
from enose_daemon.types.errors import InputError, blaming
from enose_daemon.types.model import Model, Settings
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import Response, StreamSettings

# Below this accuracy in their replay, sensors may be too slow for steady patterns.
WORTH_TRYING_TRACKING = 0.8
# Exposures. From fewer, a tracking model learns their order by heart.
LEAST_TO_TRACK = 12


@dataclass(frozen=True)
class Calibration:
    model: Model  # its `scores` are those on held-out examples
    lesson: Lesson
    advice: list[str]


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
        model, choice = _fitted(lesson, settings, engine, progress)
        if engine != "forward" and _may_do_better_tracking(model, lesson):
            examples, settings = learn_from_recordings(
                lesson.recordings, lesson.exposures, progress, tracking=True
            )
            tracked = replace(lesson, examples=examples, settings=settings)
            other, its_choice = _fitted(tracked, settings, engine, progress)
            if _merit(other) > _merit(model):
                lesson, model, choice = tracked, other, its_choice
    return _calibration(model, lesson, choice)


def extend_model(model: Model, lesson: Lesson, progress: Progress = silent) -> Calibration:
    """The model with a new gas, or adapted to an aged array or a second unit."""
    with blaming(lesson.paths[0]):
        choice = extend_engine(model, lesson.examples, progress)
    settings = model.stream
    if settings and settings.kind == "continuous":
        settings = _with_new_gases(settings, model, lesson, choice)
    update = {"channels": model.channels, "unit": model.unit or lesson.unit}
    extended = _model(lesson, choice, settings).model_copy(update=update)
    return _calibration(extended, lesson, choice, is_extension=True)


def _fitted(
    lesson: Lesson, settings: Settings | None, engine: EngineKind | None, progress: Progress
) -> tuple[Model, Choice]:
    """The best engine's model. For recordings, its scores are those of the whole pipeline."""
    choice = choose_engine(lesson.examples, engine, progress)
    model = _model(lesson, choice, settings)
    if not (isinstance(settings, StreamSettings) and lesson.recordings and choice.scores):
        return model, choice
    cases = replay(
        model, lesson.recordings, lesson.exposures, lesson.examples, choice.trials, progress
    )
    if not cases:
        return model, choice
    told = choice.scores.model_dump(include={"method", "validation", "candidates"})
    scores = replay_scores(model, cases).model_copy(update=told)
    return model.model_copy(update={"scores": scores}), choice


def _may_do_better_tracking(model: Model, lesson: Lesson) -> bool:
    exposures = {
        (each.recording, each.start) for each in lesson.exposures if each.concentration != 0
    }
    is_steady = isinstance(model.stream, StreamSettings) and not model.stream.tracking
    is_poor = model.scores is not None and model.scores.accuracy < WORTH_TRYING_TRACKING
    return is_steady and is_poor and len(exposures) >= LEAST_TO_TRACK


def _merit(model: Model) -> float:
    return model.scores.named + model.scores.accuracy if model.scores else 0.0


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
    return Calibration(model, lesson, [*choice.cautions, *advise(model, lesson, is_extension)])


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
    first = {analyte.name.casefold(): row for row, analyte in reversed(list(enumerate(analytes)))}
    rows = [first[analyte.name.casefold()] for analyte in choice.analytes]
    return old.model_copy(
        update={
            "clean_air": clean_air,
            "gases": np.vstack([old.gases, new.gases])[rows],
            "time_constants": np.vstack([old.time_constants, new.time_constants])[rows],
        }
    )
