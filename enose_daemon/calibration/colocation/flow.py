"""From readings beside a reference analyser to a model."""

import time

from enose_daemon.calibration.colocation.fit import fit_colocation
from enose_daemon.calibration.flow import Calibration
from enose_daemon.calibration.lesson import Lesson
from enose_daemon.types.colocation import CLIMATE_INPUTS
from enose_daemon.types.errors import blaming
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress


def fit_to_reference(lesson: Lesson, progress: Progress, like: Model | None = None) -> Calibration:
    """With `like`, the lesson is a later visit that extends that model."""
    with blaming(lesson.paths[0]):
        choice = fit_colocation(lesson.examples, progress, like)
    model = Model(
        channels=lesson.examples.channels[: -len(CLIMATE_INPUTS)],
        analytes=choice.analytes,
        engine=choice.engine,
        stream=lesson.settings,
        unit=lesson.unit or (like.unit if like else None),
        device=lesson.device,
        calibrated_at=time.time(),
        scores=choice.scores,
    )
    return Calibration(model, lesson, list(choice.cautions))
