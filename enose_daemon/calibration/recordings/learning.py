"""From recordings and their exposure log to examples, and the settings of the stream."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.recordings import clean_air, table
from enose_daemon.calibration.recordings.lags import (
    Lag,
    haste_of,
    lag_of,
    steps_of,
    time_constants_of,
)
from enose_daemon.calibration.recordings.steady import steady_rows
from enose_daemon.calibration.recordings.traces import (
    Stretch,
    Trace,
    analytes_of,
    read_trace,
    step_for,
)
from enose_daemon.calibration.recordings.tracking import tracking_examples
from enose_daemon.files.recording import Recording
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.conditioning import Conditioner
from enose_daemon.stream.health import LIVELY_SHARE, are_lively_together, noise_on_the_move
from enose_daemon.stream.ring import HOP, mean_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import columns_of
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import Response, StreamSettings

SETTLED_TIME_CONSTANTS = 8.0
# Exposures. From fewer, a tracking model reads gas as clean air; a steady one only misnames it.
LEAST_TO_TRACK = 20
MOST_BINS = 20_000
# A change this much smaller than the weakest gas's is not worth an event, however quiet the array.
LEAST_NOISE = 5e-4
# The fixed level is that of well-recovered air, so that clean air never reads below it by much.
RECOVERED_QUANTILE = 0.2


def learn_from_recordings(
    recordings: Sequence[Recording],
    exposures: Sequence[Exposure],
    progress: Progress = silent,
    like: StreamSettings | None = None,
) -> tuple[Examples, StreamSettings]:
    """With `like`, the examples are of the kind that a model with those settings reads."""
    analytes, channels = analytes_of(exposures), recordings[0].channels
    if not analytes:
        raise InputError("the exposure log has no exposure to any gas")
    step = like.step if like and like.tracking else step_for(recordings[0], exposures)
    traces, converter_steps = [], []
    with np.errstate(all="ignore"):
        for done, recording in enumerate(recordings):
            progress("reading recordings", done / len(recordings))
            own = [x for x in exposures if x.recording in (None, recording.path)]
            columns = columns_of(channels, recording.channels, recording.path)
            trace, converter_step = read_trace(recording, columns, own, analytes, step)
            traces.append(trace)
            converter_steps.append(converter_step)
        return _learn(traces, channels, analytes, step, np.max(converter_steps, axis=0), like)


def _learn(
    traces: Sequence[Trace],
    channels: tuple[str, ...],
    analytes: tuple[Analyte, ...],
    step: float,
    converter_step: Floats,
    like: StreamSettings | None,
) -> tuple[Examples, StreamSettings]:
    runs, response = [trace.stretches() for trace in traces], like.response if like else None
    settings, scale = _first_settings(runs, step, converter_step, len(analytes), response)
    steps = [step for run in runs for step in steps_of(run, settings.noise * scale)]
    lag = lag_of(steps, step)
    rest_seconds = lag.dead_time + clean_air.RESTED_TIME_CONSTANTS * lag.time_constant
    levels = [clean_air.levels_of(rests, scale) for rests in _rests(runs, rest_seconds)]
    climate = clean_air.climate_response(levels, settings.noise)
    settings = settings.model_copy(update={"climate": climate})

    traces = [_conditioned(trace, settings) for trace in traces]
    runs = [trace.stretches() for trace in traces]
    constants = time_constants_of(steps, lag)
    kinetics = {"haste": haste_of(steps, lag, constants), "lingering": lag.lingering}
    settings = settings.model_copy(update=kinetics | {"time_constants": constants})
    rows = [row for run in runs for row in steady_rows(run, settings, lag.dead_time, rest_seconds)]
    responses, amounts = (np.array(column) for column in zip(*rows, strict=True))
    responses[~np.isfinite(responses)] = np.nan
    rests = _rests(runs, rest_seconds)
    settings = _with_clean_air(settings, table.gas_responses(responses, amounts), rests, scale)
    if not (like.tracking if like else _outpaced(runs, lag)):
        groups = np.arange(len(rows))
        examples = Examples(
            channels, analytes, responses, amounts, groups, time_constants=constants
        )
        return examples, settings

    ends = np.array([mean_of(rest.values[-HOP // 4 :]) for own in rests for rest in own])
    sign = np.where(settings.gases.sum(axis=0) < 0, -1, 1)
    ends = np.where(np.isfinite(ends), ends, scale)
    level = sign * np.quantile(sign * ends, RECOVERED_QUANTILE, axis=0)
    examples, tracking = tracking_examples(
        traces, channels, analytes, settings, level, lag.visible_after
    )
    return examples, settings.model_copy(update={"tracking": tracking})


def _first_settings(
    runs: Sequence[Sequence[Stretch]],
    step: float,
    converter_step: Floats,
    analytes: int,
    response: Response | None,
) -> tuple[StreamSettings, Floats]:
    """What conditioning needs, and the raw units in one unit of response."""
    rests = [rest for own in _rests(runs, np.inf) for rest in own]
    if not rests or all(stretch.clean for run in runs for stretch in run):
        raise InputError(
            "the recordings need some clean air, and gas for more than a few samples. "
            "Time that no row of the exposure log covers is clean air. "
            "If a recording's times are not seconds, give their unit, as in --unit time=ms"
        )
    values = np.concatenate([rest.values for rest in rests])
    values = values[-MOST_BINS:]
    level = np.ma.median(np.ma.masked_invalid(values), axis=0).filled(np.nan)
    noise = np.fmax(noise_on_the_move(values), converter_step)
    sound = np.isfinite(level) & (level != 0)
    # A ratio needs a level that stands well clear of zero.
    clear = sound.any() and (level > 10 * noise)[sound].mean() > 0.8 and (level > 0)[sound].all()
    relative = response == "dR/R0" if response else clear
    scale = np.where(sound, np.abs(level), 1.0) if relative else np.ones(len(level))
    noise = np.nan_to_num(noise / scale)
    noise = np.where(noise > 0, noise, np.median(noise[noise > 0]) if noise.any() else 1e-9)
    square = np.zeros((len(noise), len(noise)))
    settings = StreamSettings(
        response="dR/R0" if relative else "dR",
        measured=True,
        step=step,
        gases=np.zeros((analytes, len(noise))),
        time_constants=np.full((analytes, len(noise)), table.TIME_CONSTANT),
        lingering=table.LINGERING,
        noise=noise,
        least_noise=converter_step / scale,
        lively=(np.diff(values, axis=0) != 0).mean(axis=0) > LIVELY_SHARE,
        lively_together=are_lively_together(np.abs(np.diff(values, axis=0)) > 0),
        wander=square,
        drift=square,
        drift_seconds=clean_air.DRIFT_SECONDS,
        climate=np.zeros((CLIMATE_COLUMNS, len(noise))),
    )
    return settings, scale


def _with_clean_air(
    settings: StreamSettings, gases: Floats, rests: Sequence[Sequence[Stretch]], scale: Floats
) -> StreamSettings:
    weakest = table.weakest_response(gases)
    least_noise = np.maximum(settings.least_noise, LEAST_NOISE * weakest)
    noise = np.maximum(settings.noise, least_noise)
    levels = [clean_air.levels_of(own, scale) for own in rests]
    guess = table.guessed_covariance(table.DRIFT * weakest + 2 * noise), clean_air.DRIFT_SECONDS
    drift, drift_seconds = clean_air.drift_of(levels, noise) or guess
    wander = clean_air.wander_of([rest for own in rests for rest in own], scale, noise)
    learned = {"gases": gases, "noise": noise, "least_noise": least_noise, "wander": wander}
    return settings.model_copy(update=learned | {"drift": drift, "drift_seconds": drift_seconds})


def _rests(runs: Sequence[Sequence[Stretch]], seconds: float) -> list[list[Stretch]]:
    """The rested clean air of each recording that has any."""
    rests = [[clean_air.rested(part, seconds) for part in run if part.clean] for run in runs]
    return [own for own in rests if own]


def _conditioned(trace: Trace, settings: StreamSettings) -> Trace:
    values = Conditioner().condition(trace.bins, settings).values
    return replace(trace, bins=replace(trace.bins, values=values))


def _outpaced(runs: Sequence[Sequence[Stretch]], lag: Lag) -> bool:
    """Whether one gas mostly follows another before the sensors have settled."""
    pairs = [pair for run in runs for pair in pairwise(run) if not pair[1].clean]
    settle = lag.dead_time + SETTLED_TIME_CONSTANTS * lag.time_constant
    hurried = [not before.clean and gas.start - before.start < settle for before, gas in pairs]
    return len(hurried) >= LEAST_TO_TRACK and bool(np.mean(hurried) > 0.3)
