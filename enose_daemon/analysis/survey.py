"""A recording of any length, reduced to what one page can show."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

import numpy as np

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.analysis.events import analyze_recording
from enose_daemon.files.recording import Recording
from enose_daemon.stream.outputs import ChannelChange, EventEnd, Reading
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.model import Model
from enose_daemon.types.result import Result, Status, invalid
from enose_drivers.block import Block

MOST_BINS = 500
STATUSES: tuple[Status, ...] = get_args(Status)


class Survey:
    """Each bin keeps its extremes, so that no spike, gas or blind spell is averaged away."""

    def __init__(self, recording: Recording, model: Model | None, limits: Sequence[Limit]) -> None:
        self.recording, self.model, self.limits = recording, model, limits
        ends = np.array([(len(b), b.times.min(), b.times.max()) for b in recording.blocks()])
        self.samples, self.first, self.last = (
            int(ends[:, 0].sum()),
            ends[:, 1].min(),
            ends[:, 2].max(),
        )
        bins = min(MOST_BINS, max(1, self.samples // 2))
        self.edges = np.linspace(self.first, self.last, bins + 1)
        self.channels = model.channels if model else recording.channels
        self.least, self.most, self.baseline = np.full((3, bins, len(self.channels)), np.nan)
        analytes = [analyte.name for analyte in model.analytes] if model else []
        # For each analyte and bin: the highest reading, and the ends of its interval.
        self.amounts = {name: np.full((bins, 3), np.nan) for name in analytes}
        self.statuses = np.zeros((len(STATUSES), bins), dtype=bool)
        self.events: list[Result] = []
        self.alerts: list[dict[str, Any]] = []
        self.channel_changes: list[ChannelChange] = []
        if model:
            self._analyze(model)
        else:
            for block in recording.blocks():
                self._trace(block, None)

    def _analyze(self, model: Model) -> None:
        alarms = AlarmEngine(self.limits, model.analytes)
        held = Reading(self.first, invalid("warm-up")), invalid("warm-up")
        pieces = _InPieces(self.recording, 1 + self.samples // len(self.least))
        for output, result in analyze_recording(pieces, model, on_block=self._trace):
            if isinstance(output, ChannelChange):
                self.channel_changes.append(output)
            elif isinstance(output, EventEnd) and result and result.status != "none":
                self.events.append(result)
            elif isinstance(output, Reading) and result:
                self._hold(held[1], held[0].time, output.time)
                changes = alarms.advance(max(output.time - held[0].time, 0.0))
                changes += alarms.observe(output.time, result)
                self.alerts += [{**fields, "time": output.time} for _, fields in changes]
                held = output, result
        self._hold(held[1], held[0].time, self.last)
        # A bin is clean air only if it was nothing else.
        self.statuses[STATUSES.index("none")] &= self.statuses.sum(axis=0) == 1

    def _bins(self, times: Floats) -> Ints:
        return np.searchsorted(self.edges[1:-1], times, side="right")

    def _trace(self, block: Block, baseline: Floats | None) -> None:
        bins = self._bins(block.times)
        starts = np.flatnonzero(np.diff(bins, prepend=-1))
        values = np.where(np.isfinite(block.values), block.values, np.nan)
        np.fmin.at(self.least, bins[starts], np.fmin.reduceat(values, starts))
        np.fmax.at(self.most, bins[starts], np.fmax.reduceat(values, starts))
        if baseline is not None:
            self.baseline[bins[starts]] = baseline

    def _hold(self, result: Result, start: float, end: float) -> None:
        first, last = self._bins(np.array([start, end]))
        span = slice(first, last + 1)
        self.statuses[STATUSES.index(result.status), span] = True
        found = {finding.name: finding for finding in result.analytes}
        for name, rows in self.amounts.items():
            finding = found.get(name)
            if finding and (amount := finding.concentration) is not None:
                point = (amount, finding.low or amount, finding.high or amount)
            elif result.status in ("none", "identified"):
                point = (0.0, 0.0, 0.0)
            else:
                continue
            rows[span][~(rows[span, 0] >= point[0])] = point


class _InPieces(Recording):
    """The same samples in short blocks, so that the baseline can be read after each."""

    def __init__(self, whole: Recording, rows: int) -> None:
        self.path, self.channels, self.unit = whole.path, whole.channels, whole.unit
        self.device, self._span = whole.device, whole.span()
        self._whole, self._rows = whole, rows

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        for block in self._whole.blocks():
            for start in range(0, len(block), self._rows):
                yield block[start : start + self._rows], 0.0
