"""A recording of any length, reduced to what one page can show."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from enose_daemon.alarms.evidence import amount_in
from enose_daemon.analysis.phases import Phase, PhaseSplitter
from enose_daemon.files.recording import Recording
from enose_daemon.files.replay import blocks_for
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.outputs import (
    ChannelChange,
    EventEnd,
    EventStart,
    Reading,
    UnexplainedStart,
)
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result, Status, invalid
from enose_drivers.block import Block

MOST_BINS = 500
STATUSES: tuple[Status, ...] = get_args(Status)
_STEPS_IN_A_RESTART = 5  # a clock that goes back by fewer of its usual steps has only jittered


@dataclass(frozen=True)
class Restart:
    """From the sample with this index on, `offset` is added to the recording's clock."""

    index: int
    clock: float  # what the clock read at that sample
    offset: float


@dataclass(frozen=True)
class Event:
    result: Result
    phases: list[Phase]


@dataclass
class Spell:
    """A time with no reading."""

    start: float
    end: float | None
    reasons: list[str]


class Survey:
    """Each bin keeps its extremes, so that no spike, gas or blind spell is averaged away.

    Where the recording's clock restarts, all times here go on from the last before it. The bins
    cover `span`, and everything else the whole recording. `at_moments` holds the reading that stood
    just before each of `moments`, which rise.
    """

    def __init__(
        self,
        recording: Recording,
        model: Model | None,
        site: Site,
        span: tuple[float, float] = (-math.inf, math.inf),
        moments: Sequence[float] = (),
    ) -> None:
        self.recording, self.model, self.limits = recording, model, site.limits
        self.warning: str | None = None  # about the first air
        self.restarts: list[Restart] = []
        self.samples, self.began, self.ended = self._read_clock()
        self.first, self.last = max(self.began, span[0]), min(self.ended, span[1])
        if self.first > self.last:
            raise InputError(
                f"{recording.path}: --from and --to leave nothing. Its times run from "
                f"{self.began:.12g} to {self.ended:.12g} s"
            )
        share = (self.last - self.first) / (self.ended - self.began or 1) or 1
        bins = min(MOST_BINS, max(1, int(share * self.samples) // 2))
        self.edges = np.linspace(self.first, self.last, bins + 1)
        self.channels = model.channels if model else recording.channels
        self.least, self.most, self.baseline = np.full((3, bins, len(self.channels)), np.nan)
        self._units = {analyte.name: analyte.unit for analyte in model.analytes} if model else {}
        # For each analyte and bin: the highest reading, and the ends of its interval.
        self.amounts = {name: np.full((bins, 3), np.nan) for name in self._units}
        self.statuses = np.zeros((len(STATUSES), bins), dtype=bool)
        self.events: list[Event] = []
        self.spells: list[Spell] = []
        self.alerts: list[dict[str, Any]] = []
        self.standing: list[dict[str, Any]] = []  # the alarms as they were at the last sample
        self.channel_changes: list[ChannelChange] = []
        self.at_moments: list[Result] = []
        self._moments = deque(moments)
        self._pieces = _InPieces(recording, 1 + self.samples // MOST_BINS, self.restarts)
        if model:
            self._analyze(Pipeline(model, site, repeats=True))
        else:
            for block in self._pieces.blocks():
                self._trace(block, None)

    def _read_clock(self) -> tuple[int, float, float]:
        """Finds the restarts. Returns the number of samples, the first time and the last."""
        count, offset, first, last = 0, 0.0, math.inf, -math.inf
        previous = None
        for block in self.recording.blocks():
            times = block.times
            steps = np.diff(times, prepend=times[0] if previous is None else previous)
            usual = float(np.median(np.abs(steps)))
            offsets = np.full(len(times), offset)
            for row in np.flatnonzero(steps < -_STEPS_IN_A_RESTART * usual).tolist():
                offsets[row:] = offset = offset - steps[row] + usual
                self.restarts.append(Restart(count + row, times[row], offset))
            first, last = min(first, (times + offsets).min()), max(last, (times + offsets).max())
            count, previous = count + len(times), times[-1]
        return count, first, last

    def _analyze(self, pipeline: Pipeline) -> None:
        since, held = self.began, invalid(Reason.WARM_UP)
        onset, splitter = EventStart(0, since, since), PhaseSplitter()
        continued = self._pieces.continued
        blocks = blocks_for(self._pieces, pipeline.model)
        for output, result, alerts in pipeline.run(blocks, on_block=self._trace):
            if isinstance(output, UnexplainedStart):
                self.warning = str(output)
            elif isinstance(output, ChannelChange):
                self.channel_changes.append(replace(output, time=continued(output.time)))
            elif isinstance(output, EventStart):
                start, detected_at = continued(output.start), continued(output.detected_at)
                onset, splitter = EventStart(output.event, start, detected_at), PhaseSplitter()
            elif isinstance(output, EventEnd) and result:
                self._end_event(onset, continued(output.end), result, splitter)
            elif isinstance(output, Reading) and result:
                now = max(since, continued(output.time))
                self._hold(held, since, now)
                offset = now - output.time
                self.alerts += [x | {"time": x["sample_time"] + offset} for _, x in alerts]
                if output.event is not None:
                    splitter.add(now, result)
                since, held = now, result
        self._hold(held, since, self.ended)
        self.at_moments += [invalid("after the last sample")] * len(self._moments)
        self.standing = pipeline.alarms.alarms()
        # A bin is clean air only if it was nothing else.
        self.statuses[STATUSES.index("none")] &= self.statuses.sum(axis=0) == 1

    def _end_event(
        self, onset: EventStart, end: float, result: Result, splitter: PhaseSplitter
    ) -> None:
        times = {"start": onset.start, "detected_at": onset.detected_at, "end": end}
        if result.status != "none":
            self.events.append(Event(result.model_copy(update=times), splitter.finish(end)))

    def _bins(self, times: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], times, side="right")

    def _trace(self, block: Block, baseline: Floats | None) -> None:
        times = block.times + self._pieces.offset
        if not (shown := (self.first <= times) & (times <= self.last)).any():
            return
        bins, values = self._bins(times[shown]), block.values[shown]
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        values = np.where(np.isfinite(values), values, np.nan)
        np.fmin.at(self.least, bins[starts], np.fmin.reduceat(values, starts))
        np.fmax.at(self.most, bins[starts], np.fmax.reduceat(values, starts))
        if baseline is not None:
            self.baseline[bins[starts]] = baseline

    def _hold(self, result: Result, start: float, end: float) -> None:
        """The reading stood from `start` until `end`."""
        while self._moments and self._moments[0] <= end:
            self._moments.popleft()
            self.at_moments.append(result)
        if result.status == "invalid" and start < end:
            note_spell(self.spells, start, end, result.reason)
        if end < self.first or start > self.last:
            return
        first, last = self._bins(np.array([start, end]))
        span = slice(first, last + 1)
        self.statuses[STATUSES.index(result.status), span] = True
        found = {finding.name: finding for finding in result.analytes}
        for name, rows in self.amounts.items():
            if finding := found.get(name):
                amount = 1.0 if finding.concentration is None else finding.concentration
                point = (amount, finding.low or amount, finding.high or amount)
            elif amount_in(result, name, self._units[name], calibrated=True) is not None:
                point = (0.0, 0.0, 0.0)
            else:
                continue
            rows[span][~(rows[span, 0] >= point[0])] = point


def note_spell(spells: list[Spell], start: float, end: float | None, reason: str | None) -> None:
    """Add a time with no reading, to the last spell if it follows on from that."""
    if not spells or spells[-1].end not in (start, None):
        spells.append(Spell(start, end, []))
    spells[-1].end = end
    if reason and reason not in spells[-1].reasons:
        spells[-1].reasons.append(reason)


class _InPieces(Recording):
    """The same samples in short blocks, so that the baseline can be read after each.

    The sample at which the clock restarts is a block of its own, so that what the stream then says
    of the time before can be told by its later time.
    """

    def __init__(self, whole: Recording, rows: int, restarts: Sequence[Restart]) -> None:
        self.path, self.channels, self.unit = whole.path, whole.channels, whole.unit
        self.device, self._span, self._is_noted = whole.device, whole.span(), True
        self._whole, self._rows = whole, rows
        self._restarts = {restart.index: restart for restart in restarts}
        self.offset = self._earlier_offset = 0.0
        self._restart: Restart | None = None

    def continued(self, time: float) -> float:
        """A time from the stream's outputs for the newest block, with the restarts taken out."""
        is_earlier = self._restart is not None and time > self._restart.clock
        return time + (self._earlier_offset if is_earlier else self.offset)

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        count = 0
        for block in self._whole.blocks():
            restarts = [x - count for x in self._restarts if count <= x < count + len(block)]
            cuts = {*range(0, len(block), self._rows), len(block), *restarts}
            for start, end in pairwise(sorted(cuts | {row + 1 for row in restarts})):
                if restart := self._restarts.get(count + start):
                    self._earlier_offset, self.offset = self.offset, restart.offset
                self._restart = restart
                yield block[start:end], 0.0
            count += len(block)
