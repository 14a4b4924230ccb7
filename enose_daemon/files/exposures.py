"""The exposure log: what was in the air, and when."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from enose_daemon.files.columns import Column, column_for, listed, with_role
from enose_daemon.files.formats.opening import open_table
from enose_daemon.files.labels import is_clean_air, label_key
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.settings import LOG_ROLES
from enose_daemon.files.meaning.times import TimeColumn
from enose_daemon.files.meaning.truth import (
    concentrations,
    read_ages,
    read_groups,
    read_labels,
    read_truth,
)
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.table import Rows, refuse
from enose_daemon.types.data import Floats
from enose_daemon.types.exposure import Exposure
from enose_drivers.text.cells import is_missing

_Gas = tuple[int, str, float | None, str | None]  # its row, name, amount and unit

log = logging.getLogger(__name__)


def read_exposure_log(
    path: Path | str, options: ReadOptions = DEFAULT_OPTIONS, valve_times: bool = False
) -> list[Exposure]:
    """Volume fractions come out in ppm, and each analyte in one spelling.

    With `valve_times`, blanks are kept, and a log that names no gas has rows with an empty analyte.
    """
    table = open_table(Path(path), options)
    columns = assign_roles(table, LOG_ROLES)
    analyte = _analyte_column(columns)
    start, recording = column_for(columns, "start"), column_for(columns, "recording")
    end = column_for(columns, "end") or (start and column_for(columns, "duration"))
    has_gases = bool(analyte or with_role(columns, "amount"))
    if not (has_gases or valve_times) or bool(start) != bool(end) or not (start or recording):
        lacking = "analyte" if not (has_gases or valve_times) else "end" if start else "start"
        other = {"analyte": " or one such as 'CO [ppm]'", "end": " or duration"}.get(lacking, "")
        refuse(
            f"{path}: an exposure log needs the column {lacking}{other}, and this has "
            f"{listed(columns)}. Rename it, or give --role NAME={lacking}"
        )
    rows = table.all_rows([], short_rows=True)
    gases: list[_Gas] = [(row, "", None, None) for row in range(len(rows))]
    if has_gases:
        gases = _named_gases(rows, analyte, columns) if analyte else _gases_by_column(rows, columns)
    starts, ends = _spans(rows, start, end, column_for(columns, "date"))
    files = rows.texts(recording) if recording else [""] * len(rows)
    paths = [_beside(table.path, file) if file else None for file in files]
    groups = [group or None for group in read_groups(rows, columns) or [""] * len(rows)]
    ages = _ages(rows, columns)
    exposures = [
        Exposure(name, starts[row], ends[row], amount, unit, paths[row], groups[row], ages[row])
        for row, name, amount, unit in gases
    ]
    has_times, has_files = any(starts) or any(ends), any(files)
    seen: set[object] = set()
    for (row, *_), exposure in zip(gases, exposures, strict=True):
        key = (label_key(exposure.analyte), exposure.start, exposure.end, exposure.recording)
        problem = _problem(exposure, has_gases, has_times, has_files)
        if problem or (key in seen and (problem := "repeats an earlier row's analyte and times")):
            refuse(f"{rows.where(row)}: {problem}")
        seen.add(key)
    # A span of clean air says no more than its absence, while a blank sniff names its file.
    return [e for e in exposures if valve_times or e.start is None or not _is_nothing(e)]


def recordings_in(rows: Sequence[Exposure]) -> list[Path]:
    """The files that a log names, each once."""
    return list(dict.fromkeys(row.recording for row in rows if row.recording))


def log_beside(recording: Path) -> Path:
    """Where `enose record` puts a recording's log."""
    return recording.parent / f"{recording.stem}-exposures.csv"


def _analyte_column(columns: list[Column]) -> Column | None:
    """Beside a column for each of several gases, a label is only the mixture's name."""
    is_mixture = len(with_role(columns, "amount")) > 1 and not column_for(columns, "concentration")
    return column_for(columns, "analyte") or (None if is_mixture else column_for(columns, "label"))


def _named_gases(rows: Rows, analyte: Column, columns: list[Column]) -> list[_Gas]:
    unread = [c for c in columns if (c.why == "channel" or c.role == "amount") and any(c.head)]
    if unread and not column_for(columns, "concentration"):
        log.warning(
            "%s: has no concentration, so gases are only named. If it has, give --role '%s=%s'",
            *(rows.table.path, unread[0], "concentration"),
        )
    names = read_labels(rows, analyte)
    return list(zip(range(len(rows)), names, *concentrations(rows, columns, names), strict=True))


def _gases_by_column(rows: Rows, columns: list[Column]) -> list[_Gas]:
    for column in columns:
        if column.why == "channel" and any(column.head):
            log.warning(
                "%s: %s has no unit, and is left out. If it is a gas, give --role '%s=amount'",
                *(rows.table.path, column, column),
            )
    analytes, amounts = read_truth(rows, columns)
    gases: list[_Gas] = []
    for row, levels in enumerate(amounts.tolist()):
        present = [(gas, level) for gas, level in zip(analytes, levels, strict=True) if level]
        for gas, level in present:
            if math.isnan(level):
                refuse(f"{rows.where(row)}: does not say whether there was {gas.name}. Fill it in")
            gases.append((row, gas.name, level, gas.unit))
        if not present:
            gases.append((row, "blank", None, None))
    return gases


def _is_nothing(exposure: Exposure) -> bool:
    return is_clean_air(exposure.analyte) or exposure.concentration == 0


def _problem(exposure: Exposure, has_gases: bool, has_times: bool, has_files: bool) -> str | None:
    if has_gases and is_missing(exposure.analyte):
        return "has no analyte"
    if has_files and exposure.recording is None:
        return "has no recording, as other rows do"
    if exposure.start is None or exposure.end is None:
        lacking = "start" if exposure.start is None else "end"
        return f"has no {lacking}" if has_times or not has_files else None
    return "its end is not after its start" if exposure.end <= exposure.start else None


def _spans(
    rows: Rows, start: Column | None, end: Column | None, date: Column | None
) -> tuple[list[float | None], list[float | None]]:
    if start is None or end is None:
        return [None] * len(rows), [None] * len(rows)
    clock = TimeColumn(rows.table, start, date)
    starts = clock.seconds(rows)
    if end.role == "duration":
        ends = starts + _durations(rows, end, clock)
    else:
        ends = TimeColumn(rows.table, end, date).seconds(rows)
    return _known(starts), _known(ends)


def _durations(rows: Rows, column: Column, start: TimeColumn) -> Floats:
    where, option = f"{rows.table.path}, column {column}", f"--unit '{column}="
    if not column.holds_timestamps:
        if not column.unit and not (start.is_numeric and start.unit == "s"):
            refuse(f"{where}: has no unit. Give {option}s', or min or h")
    elif ":" not in f"{column.name}{column.unit}":
        for text in filter(re.compile(r"\d+:\d\d").fullmatch, rows.texts(column)):
            refuse(f"{where}: {text} can be read two ways. Give {option}mm:ss' or {option}h:mm'")
    return TimeColumn(rows.table, column).seconds(rows)


def _ages(rows: Rows, columns: list[Column]) -> list[float | None]:
    if (ages := read_ages(rows, columns)) is None:
        return [None] * len(rows)
    if None in (known := _known(ages)):
        refuse(f"{rows.where(known.index(None))}: has no age")
    return known


def _known(times: Floats) -> list[float | None]:
    return [time if math.isfinite(time) else None for time in times.tolist()]


def _beside(path: Path, name: str) -> Path:
    return path.parent / (PureWindowsPath(name).as_posix() if "\\" in name else name)
