"""From a user's files to a model."""

import time
from dataclasses import dataclass

import numpy as np

from enose_daemon.calibration.advice import advise
from enose_daemon.calibration.choice import Choice, EngineKind, choose_engine
from enose_daemon.calibration.extension import extend_engine
from enose_daemon.calibration.lesson import Lesson
from enose_daemon.calibration.recordings.table import settings_from_table
from enose_daemon.types.errors import InputError, blaming
from enose_daemon.types.model import Model, Settings
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import Response, StreamSettings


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
    with blaming(lesson.paths[0]):
        choice = choose_engine(lesson.examples, engine, progress)
    settings = settings_from_table(lesson.examples, response) if response else lesson.settings
    return _calibration(lesson, choice, settings, lesson.unit)


def extend_model(model: Model, lesson: Lesson, progress: Progress = silent) -> Calibration:
    """The model with a new gas, or adapted to an aged array or a second unit."""
    with blaming(lesson.paths[0]):
        choice = extend_engine(model, lesson.examples, progress)
    settings = model.stream
    if settings and settings.kind == "continuous":
        settings = _with_new_gases(settings, model, lesson, choice)
    return _calibration(lesson, choice, settings, model.unit or lesson.unit, model)


def _calibration(
    lesson: Lesson,
    choice: Choice,
    settings: Settings | None,
    unit: str | None,
    extended: Model | None = None,
) -> Calibration:
    model = Model(
        channels=extended.channels if extended else lesson.examples.channels,
        analytes=choice.analytes,
        engine=choice.engine,
        stream=settings,
        unit=unit,
        device=lesson.device,
        calibrated_at=time.time(),
        scores=choice.scores,
    )
    advice = advise(model, lesson, is_extension=extended is not None)
    return Calibration(model, lesson, [*choice.cautions, *advice])


def _with_new_gases(
    old: StreamSettings, model: Model, lesson: Lesson, choice: Choice
) -> StreamSettings:
    """A few exposures say less of noise and drift than the first calibration did, so those stay."""
    new = lesson.settings or settings_from_table(lesson.examples, old.response)
    assert new.kind == "continuous"
    analytes = [*model.analytes, *lesson.examples.analytes]
    if old.tracking:  # its engine now reads against the new recording's baseline
        old, new, analytes = new, old, [*lesson.examples.analytes, *model.analytes]
    first = {analyte.name.casefold(): row for row, analyte in reversed(list(enumerate(analytes)))}
    rows = [first[analyte.name.casefold()] for analyte in choice.analytes]
    return old.model_copy(
        update={
            "gases": np.vstack([old.gases, new.gases])[rows],
            "time_constants": np.vstack([old.time_constants, new.time_constants])[rows],
        }
    )
