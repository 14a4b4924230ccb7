"""Recordings as bins in memory, cut into stretches of unchanging air."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.recording import Recording
from enose_daemon.stream.bins import Binner, climate_of, stages_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block, Stage

BINS_IN_AN_EXPOSURE = 160
SHORTEST_STEP, LONGEST_STEP = 0.1, 3.0
LEAST_BINS = 4
SAMPLES_INSPECTED = 4096


@dataclass(frozen=True)
class Stretch:
    """Bins in air of one make-up, which came at `start`."""

    times: Floats
    values: Floats
    climate: Floats
    start: float
    amounts: Floats

    @property
    def clean(self) -> bool:
        return not self.amounts.any()


@dataclass(frozen=True)
class Trace:
    bins: Block
    edges: Floats  # the times at which the air changed
    amounts: Floats  # one row for before the first edge, and one for after each
    exposures: Sequence[Exposure] = ()

    def amounts_at(self, times: Floats) -> Floats:
        return self.amounts[np.searchsorted(self.edges, times, side="right")]

    def stretches(self) -> list[Stretch]:
        """Filtered air is left out, unless it is the only clean air that there is."""
        times, climate = self.bins.times, climate_of(self.bins)
        sampled = stages_of(self.bins) == Stage.SAMPLE
        clean = self.amounts_at(times).sum(axis=1) == 0
        kept = sampled if (sampled & clean).sum() > clean.sum() / 4 else sampled | clean
        bounds = pairwise([0, *np.searchsorted(times, self.edges), len(times)])
        starts = np.maximum([times[0], *self.edges], times[0])
        stretches = []
        for (first, stop), start, amounts in zip(bounds, starts, self.amounts, strict=True):
            rows = (
                slice(first, stop)
                if kept[first:stop].all()
                else first + np.flatnonzero(kept[first:stop])
            )
            if len(times[rows]) >= LEAST_BINS:
                values = self.bins.values[rows]
                stretches.append(Stretch(times[rows], values, climate[rows], start, amounts))
        return stretches


def analytes_of(exposures: Sequence[Exposure]) -> tuple[Analyte, ...]:
    analytes = []
    for name in dict.fromkeys(x.analyte for x in exposures if x.concentration != 0):
        own = [x for x in exposures if x.analyte == name and x.concentration != 0]
        amounts = [x.concentration for x in own if x.concentration is not None]
        if len(amounts) == len(own):
            unit = own[0].unit or "ppm"
            analytes.append(Analyte(name=name, unit=unit, low=min(amounts), high=max(amounts)))
        else:
            analytes.append(Analyte(name=name))
    return tuple(analytes)


def step_for(recording: Recording, exposures: Sequence[Exposure]) -> float:
    """A whole number of sample periods, short beside an exposure."""
    spacing = np.diff(next(recording.blocks()).times[:SAMPLES_INSPECTED])
    if not (spacing > 0).any():
        raise InputError(f"{recording.path}: its times do not advance")
    period = float(np.median(spacing[spacing > 0]))
    usual = np.median([end - start for start, end in map(span_of, exposures)])
    wanted = np.clip(usual / BINS_IN_AN_EXPOSURE, SHORTEST_STEP, LONGEST_STEP)
    return period * max(round(wanted / period), 1)


def span_of(exposure: Exposure) -> tuple[float, float]:
    if exposure.start is None or exposure.end is None:
        raise InputError(
            f"the exposure to {exposure.analyte} has no start and end, but others have. "
            "Give times in every row of the log, or in none"
        )
    return exposure.start, exposure.end


def read_trace(
    recording: Recording,
    columns: Sequence[int],
    exposures: Sequence[Exposure],
    analytes: Sequence[Analyte],
    step: float,
) -> tuple[Trace, Floats]:
    """The trace, and for each channel its converter's step, or 0 where noise hides that."""
    binner, blocks = Binner(), (block.select(columns) for block in recording.blocks())
    first = next(blocks)
    bins = join_blocks([binner.push(block, step) for block in chain([first], blocks)])
    if (back := np.flatnonzero(np.diff(bins.times) < 0)).size:
        raise InputError(
            f"{recording.path}: time goes back from {bins.times[back[0]]:g} s to "
            f"{bins.times[back[0] + 1]:g} s, so the log's times are ambiguous. Split it there"
        )
    for exposure in exposures:
        start, end = span_of(exposure)
        if end <= bins.times[0] or start > bins.times[-1]:
            raise InputError(
                f"{recording.path}: runs from {bins.times[0]:.10g} s to {bins.times[-1]:.10g} s, "
                f"but the log has {exposure.analyte} from {start:.10g} s to {end:.10g} s. "
                "The log must be on the recording's clock"
            )
    return Trace(bins, *schedule_of(exposures, analytes), exposures), _converter_step(first.values)


def schedule_of(
    exposures: Sequence[Exposure], analytes: Sequence[Analyte]
) -> tuple[Floats, Floats]:
    """The times at which the air changed, and its amounts before the first and after each."""
    edges = np.unique([span_of(exposure) for exposure in exposures])
    amounts = np.zeros((len(edges) + 1, len(analytes)))
    columns = {analyte.name: column for column, analyte in enumerate(analytes)}
    for exposure in exposures:
        if exposure.concentration != 0:
            column = columns[exposure.analyte]
            first, stop = np.searchsorted(edges, span_of(exposure)) + 1
            amounts[first:stop, column] = exposure.concentration if analytes[column].unit else 1
    changes = np.diff(amounts, axis=0).any(axis=1)
    return edges[changes], amounts[np.concatenate([[True], changes])]


def _converter_step(samples: Floats) -> Floats:
    moves = np.abs(np.diff(samples[:SAMPLES_INSPECTED], axis=0))
    smallest = np.where(moves > 0, moves, np.inf).min(axis=0, initial=np.inf)
    return np.where(((moves == 0).mean(axis=0) > 0.15) & np.isfinite(smallest), smallest, 0)
