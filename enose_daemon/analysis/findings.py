"""What one recording holds: its events and its readings, or the one sniff that it is."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from enose_daemon.files.recording import Recording
from enose_daemon.files.replay import blocks_for
from enose_daemon.inference.solver import Solver
from enose_daemon.pipeline import Conclusion, Pipeline, Site
from enose_daemon.stream.outputs import ChannelChange, EventEnd, Reading, UnexplainedStart
from enose_daemon.stream.sniffs import whole_pattern
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Finding, Result, invalid


@dataclass(frozen=True)
class Findings:
    recording: Path
    # One for each event that was not `none`; or one for a sniff, or if there was never a reading.
    results: list[Result]
    # A row for each change: the time, then each analyte's amount. NaN is no valid reading.
    readings: Floats | None = None
    # The reading in force just before each of the moments that were asked for.
    at_moments: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # where the instrument could not see


def analyze_recording(
    recording: Recording, model: Model, site: Site | None = None
) -> Iterator[Conclusion]:
    """A recording through the pipeline, as the daemon would take it."""
    return Pipeline(model, site).run(blocks_for(recording, model))


def find_events(
    recording: Recording,
    model: Model,
    site: Site | None = None,
    keep_readings: bool = False,
    moments: Sequence[float] = (),
) -> Findings:
    events, at_moments, blindness = [], list[Result](), _Blindness(model)
    readings, means = _Readings(model.analytes), _Means(model)
    current = invalid("before the first sample")
    for output, result, _ in analyze_recording(recording, model, site):
        if isinstance(output, EventEnd) and result and result.status != "none":
            events.append(result)
        elif isinstance(output, ChannelChange):
            blindness.channel_changed(output)
        elif isinstance(output, UnexplainedStart):
            blindness.unexplained_start = str(output)
        elif isinstance(output, Reading) and result:
            while len(at_moments) < len(moments) and moments[len(at_moments)] <= output.time:
                at_moments.append(current)
            current = result
            blindness.read(output.time, result)
            means.add(result)
            if keep_readings:
                readings.add(output.time, result)
    at_moments += [current] * (len(moments) - len(at_moments))
    first, last = recording.span()
    events += means.results(first, last)
    is_of_sniffs = model.stream is not None and model.stream.kind == "sniff"
    if not blindness.has_seen and not events:
        # No events must not pass for clean air.
        reason = f"{current.reason}{'. Give --whole' * is_of_sniffs}"
        events.append(Result(status="invalid", reason=reason, start=first, end=last))
    # Between sniffs there is never a reading, which is no news.
    notes = [] if is_of_sniffs else blindness.notes(first, last)
    table = readings.table() if keep_readings else None
    return Findings(recording.path, events, table, at_moments, notes)


def find_whole(recording: Recording, model: Model) -> Findings:
    if model.stream is None or model.stream.kind != "sniff":
        raise InputError(f"{recording.path}: --whole needs a model that was calibrated on sniffs")
    subject = whole_pattern(blocks_for(recording, model), model.stream)
    if not isinstance(subject, Result):
        subject = Solver(model.analytes, model.engine).solve([subject])[0]
    return Findings(recording.path, [subject])


class _Readings:
    def __init__(self, analytes: Sequence[Analyte]) -> None:
        self._names = [analyte.name for analyte in analytes]
        self._cells = array("d")
        self._last: list[float] = []

    def add(self, time: float, result: Result) -> None:
        """Beside an unknown gas, an analyte that was not found may still be there."""
        found = {
            f.name: 1.0 if f.concentration is None else f.concentration for f in result.analytes
        }
        absent = 0.0 if result.status in ("identified", "none") else math.nan
        amounts = [found.get(name, absent) for name in self._names]
        if amounts != self._last:
            self._cells.extend([time, *amounts])
        self._last = amounts

    def table(self) -> Floats:
        return np.array(self._cells).reshape(-1, 1 + len(self._names))


class _Means:
    """A model from beside a reference analyser has no events. Its means stand in for them."""

    def __init__(self, model: Model) -> None:
        self._analytes = model.analytes if model.engine.kind == "colocation" else ()
        self._sums = np.zeros((len(self._analytes), 3))
        self._count = self._unknown = 0

    def add(self, result: Result) -> None:
        if self._analytes and result.analytes:
            self._sums += np.array([(x.concentration, x.low, x.high) for x in result.analytes])
            self._count += 1
        self._unknown += result.status == "unknown"

    def results(self, first: float, last: float) -> list[Result]:
        if not self._analytes or not (self._count or self._unknown):
            return []
        rows = zip(self._analytes, (self._sums / max(1, self._count)).tolist(), strict=True)
        found = tuple(
            Finding(name=analyte.name, concentration=amount, unit=analyte.unit, low=low, high=high)
            for analyte, (amount, low, high) in rows
        )
        times = {"start": first, "end": last}
        results = [Result(status="identified", analytes=found)] if self._count else []
        if self._unknown:
            reason = f"{self._unknown:,} readings were far from anything that the calibration saw"
            results.append(Result(status="unknown", reason=reason))
        return [result.model_copy(update=times) for result in results]


class _Blindness:
    """Which channels were masked, and for how long there was no reading."""

    def __init__(self, model: Model) -> None:
        self.has_seen = False
        self.unexplained_start: str | None = None
        self._channels = model.channels
        self._faults: dict[int, str] = {}
        self._seconds: dict[str, float] = {}
        self._since: tuple[float, str] | None = None

    def channel_changed(self, change: ChannelChange) -> None:
        if change.fault:
            name = self._channels[change.channel]
            self._faults.setdefault(
                change.channel, f"{name} ({change.fault}, {change.time:.12g} s)"
            )

    def read(self, time: float, result: Result | None) -> None:
        self.has_seen |= result is not None and result.status != "invalid"
        if self._since:
            start, reason = self._since
            self._seconds[reason] = self._seconds.get(reason, 0.0) + max(0.0, time - start)
        self._since = (time, result.reason or "") if result and result.status == "invalid" else None

    def notes(self, first: float, last: float) -> list[str]:
        self.read(last, None)
        notes = [f"masked {', '.join(self._faults.values())}"] if self._faults else []
        notes += [self.unexplained_start] if self.unexplained_start else []
        if blind := [f"{seconds:,.0f} s ({why})" for why, seconds in self._seconds.items()]:
            notes.append(f"no reading for {', '.join(blind)}, of {last - first:,.0f} s")
        if not self.has_seen and Reason.GAP in self._seconds:
            notes.append("if its times are not seconds, give their unit, as in --unit time=ms")
        return notes
