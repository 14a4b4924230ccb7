"""Which rows of an exposure log belong to which recording, and on which clock."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from enose_daemon.files.recording import Recording
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.text.units import DAY, SERIAL_OF_1970

_CALENDAR_TIMES = 1e9  # times past this, the year 2001, count from 1970

log = logging.getLogger(__name__)


def match_exposures(
    recordings: Sequence[Recording], exposures: Sequence[Exposure], source: Path
) -> list[Exposure]:
    """The rows that concern these recordings, each with its recording's path and clock."""
    if not exposures:
        raise InputError(f"{source}: logs no gas at all")
    if exposures[0].recording is None:
        matched = _match_by_time(recordings, exposures, source)
    else:
        matched = _match_by_name(recordings, exposures, source)
    if not matched:
        raise InputError(
            f"{source}: names none of the recordings given, such as {recordings[0].path}. "
            "Its `recording` column holds paths relative to the log"
        )
    return matched


def _match_by_name(
    recordings: Sequence[Recording], exposures: Sequence[Exposure], source: Path
) -> list[Exposure]:
    by_file: dict[Path, list[Exposure]] = {}
    for exposure in exposures:
        by_file.setdefault((exposure.recording or source).resolve(), []).append(exposure)
    matched = []
    for recording in recordings:
        rows = by_file.pop(recording.path.resolve(), [])
        if rows and rows[0].start is not None:
            matched += _match_by_time([recording], rows, source)
        else:
            matched += [replace(row, recording=recording.path) for row in rows]
    # A misspelled name would turn its exposure into clean air.
    if absent := next((path for path in by_file if not path.exists()), None):
        raise InputError(
            f"{source}: names {absent}, which does not exist. Paths are relative to it"
        )
    return matched


def _match_by_time(
    recordings: Sequence[Recording], exposures: Sequence[Exposure], source: Path
) -> list[Exposure]:
    spans = sorted(recording.span() for recording in recordings)
    if any(earlier[1] > later[0] for earlier, later in pairwise(spans)):
        raise InputError(
            f"{source}: the recordings' times overlap, so it needs a `recording` column "
            "that says which file each row is about. Or calibrate without it, and with a log "
            "NAME-exposures.csv beside each"
        )
    exposures = _on_clock(exposures, spans[0][0], spans[-1][1], source)
    matched = [
        replace(exposure, recording=recording.path)
        for recording in recordings
        for exposure in exposures
        if _overlaps(exposure, *recording.span())
    ]
    if outside := sum(not any(_overlaps(e, *span) for span in spans) for e in exposures):
        log.warning("%s: %d of its rows lie outside the recording, and are unused", source, outside)
    return matched


def _on_clock(rows: Sequence[Exposure], first: float, last: float, source: Path) -> list[Exposure]:
    """Beside timestamps, a log may be on another clock, if only one fits."""
    if any(_overlaps(row, first, last) for row in rows):
        return list(rows)
    clocks = {
        (1.0, first): "seconds from the recording's start",
        (1.0, first // DAY * DAY): "times of day",
        (DAY, -SERIAL_OF_1970 * DAY): "a spreadsheet's dates",
    }
    fitting = [c for c in clocks if all(_overlaps(row, first, last) for row in _moved(rows, *c))]
    if first > _CALENDAR_TIMES and len(fitting) == 1:
        log.warning("%s: its times are taken as %s", source, clocks[fitting[0]])
        return _moved(rows, *fitting[0])
    raise InputError(
        f"{source}: its times start at {rows[0].start:.12g} s, but the recording runs from "
        f"{first:.12g} to {last:.12g} s. Put both on one clock and time zone, or give the unit, "
        "as in --unit start=min --unit end=min"
    )


def _moved(rows: Sequence[Exposure], step: float, origin: float) -> list[Exposure]:
    def moved(time: float | None) -> float:
        return round(origin + step * (time or 0), 3)

    return [replace(row, start=moved(row.start), end=moved(row.end)) for row in rows]


def _overlaps(exposure: Exposure, first: float, last: float) -> bool:
    return (exposure.start or 0) <= last and (exposure.end or 0) > first
