"""From recordings and their exposure log to examples, and the settings of the stream."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.recordings import clean_air, table
from enose_daemon.calibration.recordings.lags import (
    Lag,
    lag_of,
    rise_rate_margin_of,
    steps_of,
    time_constants_of,
)
from enose_daemon.calibration.recordings.steady import retention_of, steady_rows
from enose_daemon.calibration.recordings.traces import (
    Stretch,
    Trace,
    analytes_of,
    read_trace,
    span_of,
    step_for,
)
from enose_daemon.calibration.recordings.tracking import tracking_examples
from enose_daemon.files.labels import label_key
from enose_daemon.files.recording import Recording
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.conditioning import Conditioner
from enose_daemon.stream.continuous import ContinuousStream
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.stream.health import MOVING_SHARE, some_channel_always_moves
from enose_daemon.stream.level import shifted
from enose_daemon.stream.noise import white_noise_of
from enose_daemon.stream.ring import HOP, mean_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import DATED, Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import columns_of
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import CleanAir, Response, StreamSettings

SETTLED_TIME_CONSTANTS = 8.0
# Exposures. From fewer, a tracking model reads gas as clean air; a steady one only misnames it.
LEAST_TO_TRACK = 20
MOST_BINS = 20_000
# A change this much smaller than the weakest gas's is not worth an event, however quiet the array.
LEAST_NOISE = 5e-4
# Most clean stretches end with some gas still in the sensors, and the very cleanest may be a fault.
RECOVERED_QUANTILE = 0.2


def learn_from_recordings(
    recordings: Sequence[Recording],
    exposures: Sequence[Exposure],
    progress: Progress = silent,
    like: StreamSettings | None = None,
    tracking: bool | None = None,
) -> tuple[Examples, StreamSettings]:
    """With `like`, the examples are of the kind that a model with those settings reads.

    Otherwise `tracking` chooses the kind, and without it the pace of the exposures does.
    """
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
        runs, response = [trace.stretches() for trace in traces], like.response if like else None
        first = _first_settings(
            runs, step, np.max(converter_steps, axis=0), len(analytes), response
        )
        return _learn(traces, channels, analytes, *first, bool(like.tracking) if like else tracking)


def _learn(
    traces: Sequence[Trace],
    channels: tuple[str, ...],
    analytes: tuple[Analyte, ...],
    settings: StreamSettings,
    scale: Floats,
    tracking: bool | None,
) -> tuple[Examples, StreamSettings]:
    runs = [trace.stretches() for trace in traces]
    steps = [step for run in runs for step in steps_of(run, settings.noise * scale)]
    lag = lag_of(steps, settings.step)
    rest_seconds = lag.dead_time + clean_air.RESTED_TIME_CONSTANTS * lag.time_constant
    levels = [clean_air.levels_of(rests, scale) for rests in _rests(runs, rest_seconds)]
    slopes = clean_air.climate_response(levels, settings.noise)
    climate = mean_of(np.concatenate([own.climate for own in levels]))
    constants = time_constants_of(steps, lag)
    learned = {
        "climate": slopes,
        "time_constants": constants,
        "rise_rate_margin": rise_rate_margin_of(steps, lag, constants),
        "carryover": lag.carryover,
    }
    settings = settings.model_copy(update=learned)

    traces = [_conditioned(trace, settings, climate) for trace in traces]
    runs = [trace.stretches() for trace in traces]
    rows = [
        (number, *row)
        for number, run in enumerate(runs)
        for row in steady_rows(run, settings, lag.dead_time, rest_seconds)
    ]
    numbers, responses = (np.array([row[column] for row in rows]) for column in (0, 1))
    responses[~np.isfinite(responses)] = np.nan
    amounts, starts = (
        np.array([getattr(x, key) for *_, x in rows]) for key in ("amounts", "start")
    )
    rests = clean_air.without_tails(runs, rest_seconds, lag.time_constant)
    settings = _with_clean_air(settings, table.gas_responses(responses, amounts), rests, scale)
    learned = {
        "retention": retention_of(runs, settings, rest_seconds),
        "clean_air": _clean_air_of(traces, runs, climate, settings.gases),
    }
    settings = settings.model_copy(update=learned)
    if _outpaced(runs, lag) if tracking is None else tracking:
        baselines = [
            _baseline_of(trace, run if any(x.clean for x in run) else None, settings)
            for trace, run in zip(traces, runs, strict=True)
        ]
        examples, features = tracking_examples(
            traces, channels, analytes, settings, baselines, lag.visible_after
        )
        return examples, settings.model_copy(update={"tracking": features})
    groups, ages = _groups_and_ages([traces[number] for number in numbers], starts)
    examples = Examples(
        channels,
        analytes,
        responses,
        amounts,
        groups,
        ages,
        time_constants=constants,
        times=starts,
        runs=numbers,
    )
    return examples, settings


def _groups_and_ages(traces: Sequence[Trace], starts: Floats) -> tuple[Ints, Floats | None]:
    """Each example's, from the last row of its trace's log that had begun by then."""
    rows = [
        max(trace.exposures, key=lambda x: (span_of(x)[0] <= start, -abs(span_of(x)[0] - start)))
        if trace.exposures
        else None
        for trace, start in zip(traces, starts, strict=True)
    ]
    names = [label_key(x.group) if x and x.group else f" {n:09}" for n, x in enumerate(rows)]
    ages = np.array([np.nan if x is None or x.age is None else x.age for x in rows])
    groups = np.unique(names, return_inverse=True)[1]
    return groups, None if np.isnan(ages).all() else np.nan_to_num(ages, nan=np.nanmin(ages))


def _clean_air_of(
    traces: Sequence[Trace], runs: Sequence[Sequence[Stretch]], climate: Floats, gases: Floats
) -> CleanAir:
    """The bench's clean air. It is as uncertain as drift over the whole bench makes it."""
    level = _recovered(runs, gases)
    firsts, lasts = np.array([trace.bins.times[[0, -1]] for trace in traces]).T
    if firsts.min() < DATED:
        return CleanAir(level=level, climate=climate, span=float(np.max(lasts - firsts)))
    span, until = float(lasts.max() - firsts.min()), float(lasts.max())
    return CleanAir(level=level, climate=climate, span=span, until=until)


def _baseline_of(trace: Trace, run: Sequence[Stretch] | None, settings: StreamSettings) -> Floats:
    """What a tracking stream would read this recording against: its first air, once at rest."""
    assert settings.clean_air is not None
    names = [str(n) for n in range(len(settings.noise))]
    analytes = [Analyte(name=str(n)) for n in range(len(settings.gases))]
    removed, first_air = np.zeros(len(analytes), np.bool_), FirstAir(Start.DECLARED_CLEAN)
    stream = ContinuousStream(settings, names, analytes, removed, first_air, None, np.inf)
    stream.push(trace.bins[: int((~trace.amounts_at(trace.bins.times).any(axis=1)).argmin())])
    if stream.baseline is not None:
        return stream.baseline
    return _recovered([run], settings.gases) if run else settings.clean_air.level


def _recovered(runs: Sequence[Sequence[Stretch]], gases: Floats) -> Floats:
    """Each channel's level at the end of the clean stretches that it recovered best in."""
    ends = [mean_of(x.values[-HOP // 4 :]) for run in runs for x in run if x.clean]
    signs = np.where(gases.sum(axis=0) < 0, -1, 1)
    ordered = np.sort(np.where(np.isfinite(ends), signs * ends, np.nan), axis=0)
    ranks = (RECOVERED_QUANTILE * (np.isfinite(ordered).sum(axis=0) - 1)).astype(int)
    return signs * np.take_along_axis(ordered, ranks[None], axis=0)[0]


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
    noise = np.fmax(white_noise_of(values), converter_step)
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
        carryover=table.CARRYOVER,
        noise=noise,
        least_noise=converter_step / scale,
        noise_exceeds_lsb=(np.diff(values, axis=0) != 0).mean(axis=0) > MOVING_SHARE,
        array_noise_exceeds_lsb=some_channel_always_moves(np.abs(np.diff(values, axis=0)) > 0),
        wander=square,
        drift=square,
        drift_seconds=clean_air.DRIFT_SECONDS,
        trend=square,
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
    # Ageing changes a ratio alike on all channels. Differences have no such common measure.
    sizes = 1.0 if settings.response == "dR/R0" else noise
    signs = np.where(gases.sum(axis=0) < 0, -1, 1)
    trend = clean_air.trend_of(levels, drift.diagonal() / drift_seconds, signs * sizes)
    trend = table.guessed_covariance(table.TREND * weakest) if trend is None else trend
    drifts = {"drift": drift, "drift_seconds": drift_seconds, "trend": trend}
    return settings.model_copy(update=learned | drifts)


def _rests(runs: Sequence[Sequence[Stretch]], seconds: float) -> list[list[Stretch]]:
    """The rested clean air of each recording that has any."""
    rests = [[clean_air.rested(part, seconds) for part in run if part.clean] for run in runs]
    return [own for own in rests if own]


def _conditioned(trace: Trace, settings: StreamSettings, climate: Floats) -> Trace:
    """The trace without spikes, as it would have been in one climate."""
    bins = Conditioner().condition(trace.bins, settings)
    correction = np.nan_to_num(climate - bins.climate) @ settings.climate
    values = shifted(bins.values, correction, settings.response)
    return replace(trace, bins=replace(trace.bins, values=values))


def _outpaced(runs: Sequence[Sequence[Stretch]], lag: Lag) -> bool:
    """Whether one gas mostly follows another before the sensors have settled."""
    pairs = [pair for run in runs for pair in pairwise(run) if not pair[1].clean]
    settle = lag.dead_time + SETTLED_TIME_CONSTANTS * lag.time_constant
    hurried = [not before.clean and gas.start - before.start < settle for before, gas in pairs]
    return len(hurried) >= LEAST_TO_TRACK and bool(np.mean(hurried) > 0.3)
