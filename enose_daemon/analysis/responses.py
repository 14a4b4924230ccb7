"""Each exposure of a continuous run, against the air just before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enose_daemon.analysis.accuracy import Case, score_cases, stretches_of
from enose_daemon.analysis.findings import Findings
from enose_daemon.analysis.many_recordings import Analysis
from enose_daemon.files.blocks import window_means
from enose_daemon.files.patterns import patterns_of
from enose_daemon.files.recording import Recording
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress
from enose_daemon.types.stream import Response, StreamSettings
from enose_drivers.block import Stage

WINDOW_SHARE = 0.25  # of an exposure at its end, and of the clean air before it, that is averaged


@dataclass(frozen=True)
class ExposureResponse:
    recording: Path
    start: float
    end: float
    exposures: Sequence[Exposure]  # what was in the air; one with no analyte if that is not known
    response: Floats  # NaN where a channel failed, or has no samples in the exposure or before it

    @property
    def is_labelled(self) -> bool:
        return all(exposure.analyte for exposure in self.exposures)


def exposure_responses(
    recording: Recording, exposures: Sequence[Exposure], kind: Response = "dR/R0"
) -> list[ExposureResponse]:
    """With no exposures, the recording's stages give the valve's times.

    Exposures that follow each other with no clean air between share the first one's baseline.
    """
    stretches = stretches_of(exposures or _sampled_spans(recording))
    if not stretches:
        raise InputError(
            f"{recording.path}: does not say when its valve opened. It needs --exposures LOG with "
            "`start` and `end`, or a column of labels, set points or stages"
        )
    first, last = recording.span()
    starts, ends = np.array([(each.start, each.end) for each in stretches]).T
    lengths = np.minimum(ends, last) - starts
    gaps = starts - np.append(first, ends[:-1])
    openers = np.maximum.accumulate(np.where(gaps > 0, np.arange(len(gaps)), 0))
    spacing = np.diff(next(recording.blocks()).times)
    period = float(np.median(spacing)) if len(spacing) else 0.0
    # A window holds a sample or more, however slow the device is.
    windows = np.maximum(WINDOW_SHARE * lengths, period)
    before = np.minimum(np.maximum(WINDOW_SHARE * np.minimum(gaps, lengths), period), gaps)[openers]
    means, _ = window_means(
        ((block.times, block.values) for block in recording.blocks()),
        np.concatenate([starts[openers] - before, np.maximum(starts, starts + lengths - windows)]),
        np.concatenate([starts[openers], ends]),
    )
    baselines, levels = np.split(means, 2)
    baselines[np.isinf(baselines)] = np.nan
    if kind == "dR/R0":
        _require_ratios(recording, baselines)
    changes = (levels - baselines) / (np.abs(baselines) if kind == "dR/R0" else 1)
    return [
        ExposureResponse(recording.path, each.start, each.end, each.exposures, change)
        for each, change in zip(stretches, changes, strict=True)
    ]


def analyze_exposures(
    recordings: Sequence[Recording], model: Model, exposures: Sequence[Exposure], progress: Progress
) -> Analysis:
    """One result for each exposure, with its times, and the scores if the gases are known."""
    if not model.reads_responses:
        raise InputError(
            "--each-exposure needs a model of settled responses. Make a table of them with "
            "`enose export --responses`, and calibrate on that"
        )
    settings = model.stream if isinstance(model.stream, StreamSettings) else None
    solver, found, cases = Solver(model.analytes, model.engine), [], list[Case]()
    for done, recording in enumerate(recordings):
        progress("analyzing", done / len(recordings))
        own = [exposure for exposure in exposures if exposure.recording == recording.path]
        columns = model.columns_in(recording.channels, recording.unit, recording.path)
        rows = exposure_responses(
            recording.select(columns), own, settings.response if settings else "dR/R0"
        )
        patterns = patterns_of(np.array([row.response for row in rows]))
        if settings and settings.measured:  # it knows how far the sensors had still to go
            lengths = (row.end - row.start for row in rows)
            times = ({"elapsed": x, "window": WINDOW_SHARE * x} for x in lengths)
            patterns = [p.model_copy(update=each) for p, each in zip(patterns, times, strict=True)]
        results = [
            result.model_copy(update={"start": row.start, "end": row.end})
            for row, result in zip(rows, solver.solve(patterns), strict=True)
        ]
        found.append(Findings(recording.path, results))
        cases += [
            (row.exposures, x) for row, x in zip(rows, results, strict=True) if row.is_labelled
        ]
    return Analysis(found, score_cases(model, cases) if cases else None)


def _sampled_spans(recording: Recording) -> list[Exposure]:
    edges, is_open = list[float](), False
    for block in recording.blocks():
        if block.stages is None:
            return []
        is_sample = block.stages == Stage.SAMPLE
        edges += block.times[np.diff(is_sample, prepend=is_open)].tolist()
        is_open = bool(is_sample[-1])
    edges.append(np.nextafter(recording.span()[1], np.inf))
    return [Exposure("", start, end) for start, end in zip(edges[::2], edges[1::2], strict=False)]


def _require_ratios(recording: Recording, baselines: Floats) -> None:
    crosses_zero = (baselines <= 0).any(axis=0) & (baselines >= 0).any(axis=0)
    for place in np.flatnonzero(crosses_zero)[:1]:
        raise InputError(
            f"{recording.path}: the baseline of {recording.channels[place]} is about zero, so it "
            "has no dR/R0. Give --response dR, or leave it out with --channels"
        )
