"""A model adapted to one event whose truth is known."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from enose_daemon.calibration.extension import channel_gains
from enose_daemon.calibration.flow import extend_model
from enose_daemon.calibration.lesson import Lesson
from enose_daemon.files.columns import listed
from enose_daemon.files.labels import label_key
from enose_daemon.files.patterns import with_ranges
from enose_daemon.inference.kinetics import mean_rise
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.sniff import SniffSettings
from enose_daemon.types.stream import StreamSettings

# Sensors do not age by more than this factor and stay of use. It is a fault, or a wrong truth.
MOST_CHANGE = 5.0
LEAST_RISE = 0.5  # of the steady response
_BEFORE = "its calibration, before it was adapted"


def adapted_model(model: Model, pattern: Pattern, truth: Mapping[str, float | None]) -> Model:
    """`truth` has each gas that was in the air, with its amount in the model's unit if it has one.

    Raises InputError if the event cannot stand for the array, or the truth does not suit the model.
    """
    settings = model.stream
    is_tracking = isinstance(settings, StreamSettings) and settings.tracking
    if is_tracking or model.engine.kind == "colocation":
        raise InputError(
            "this kind of model cannot learn from one event. Make a new recording of the kind "
            "that it was calibrated on, and give it to `enose calibrate --extend`"
        )
    if pattern.off_scale:
        raise InputError("the sensors were off their scale in that event. Use a weaker exposure")
    examples = _example(model, pattern, truth)
    lesson = Lesson(examples, None, [Path("the event")], (), model.unit, model.device)
    adapted = extend_model(model, lesson).model
    change = float(np.median(channel_gains(model, examples, adapted.engine)))
    if not 1 / MOST_CHANGE < change < MOST_CHANGE:
        raise InputError(
            f"the sensors answered {change:.2g} times as strongly as in calibration, which is more "
            "than ageing explains. Check the inlet, the pump, and the amount that you gave"
        )
    # One event gives no score of its own.
    before = model.scores and model.scores.model_copy(update={"validation": _BEFORE})
    return adapted.model_copy(update={"scores": before})


def _example(model: Model, pattern: Pattern, truth: Mapping[str, float | None]) -> Examples:
    places = {label_key(analyte.name): place for place, analyte in enumerate(model.analytes)}
    amounts = np.zeros((1, len(places)))
    for name, amount in truth.items():
        if (place := places.get(label_key(name))) is None:
            raise InputError(
                f"the model has no analyte {name!r:.80}. It has "
                f"{listed([each.name for each in model.analytes])}. "
                "A new gas needs `enose calibrate --extend`"
            )
        amounts[0, place] = _checked(model.analytes[place], amount)
    is_sniff = isinstance(model.stream, SniffSettings)
    return Examples(
        channels=model.channels,
        analytes=with_ranges(model.analytes, amounts),
        responses=_steady_response(model, pattern, amounts[0] > 0)[None],
        amounts=amounts,
        groups=np.zeros(1, dtype=np.int64),
        histories=pattern.history[None] if is_sniff and pattern.history is not None else None,
        kind="sniff" if is_sniff else "steady",
    )


def _checked(analyte: Analyte, amount: float | None) -> float:
    if analyte.unit is None and amount is not None:
        raise InputError(f"the model has no amounts for {analyte.name}. Give its name alone")
    if analyte.unit is not None and not (amount and 0 < amount < np.inf):
        raise InputError(f"give the amount of {analyte.name} in {analyte.unit}: {analyte.name}=50")
    return amount or 1.0


def _steady_response(model: Model, pattern: Pattern, present: Bools) -> Floats:
    if pattern.elapsed is None or not isinstance(model.stream, StreamSettings):
        return pattern.response
    time_constants = model.stream.time_constants[present].mean(axis=0)
    rise = mean_rise(time_constants, pattern.elapsed, pattern.window)
    if np.median(rise) < LEAST_RISE:
        raise InputError("that event was too short for the sensors to settle. Repeat it for longer")
    return pattern.response / rise
