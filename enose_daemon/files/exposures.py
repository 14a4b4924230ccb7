"""The exposure log: what was in the air, and when."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from enose_daemon.files.cells import clean_text, is_missing
from enose_daemon.files.columns import Column, column_for, listed
from enose_daemon.files.formats.opening import open_table
from enose_daemon.files.labels import is_clean_air, label_key, one_spelling
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.times import TimeColumn
from enose_daemon.files.meaning.truth import concentrations
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions, Role
from enose_daemon.files.paths import class_folders_in
from enose_daemon.files.table import Rows, Table, refuse
from enose_daemon.types.exposure import Exposure

_ROLES: tuple[Role, ...] = (
    "start", "end", "date", "analyte", "label", "concentration", "unit", "recording",
)  # fmt: skip

log = logging.getLogger(__name__)


def read_exposure_log(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> list[Exposure]:
    """Volume fractions come out in ppm, and each analyte in one spelling."""
    table = open_table(Path(path), options)
    columns = assign_roles(table, _ROLES)
    analyte = column_for(columns, "analyte") or column_for(columns, "label")
    start, end, recording = (column_for(columns, role) for role in ("start", "end", "recording"))
    if not analyte or bool(start) != bool(end) or not (start or recording):
        lacking = "analyte" if not analyte else "end" if start else "start"
        refuse(
            f"{path}: an exposure log needs the column {lacking}, and this has {listed(columns)}. "
            f"Rename it, or give --role NAME={lacking}"
        )
    _warn_of_unread_amounts(table, columns)
    rows = table.all_rows([], short_rows=True)
    names = one_spelling(rows.texts(analyte))
    starts, ends = (_times(table, rows, column, columns) for column in (start, end))
    amounts, units = concentrations(rows, columns, names)
    files = rows.texts(recording) if recording else [""] * len(rows)
    paths = [_beside(table.path, file) if file else None for file in files]
    exposures = list(map(Exposure, names, starts, ends, amounts, units, paths))
    has_times, has_files = any(starts) or any(ends), any(files)
    seen: set[object] = set()
    for row, exposure in enumerate(exposures):
        key = (label_key(exposure.analyte), exposure.start, exposure.end, exposure.recording)
        problem = _problem(exposure, has_times, has_files)
        if problem or (key in seen and (problem := "repeats an earlier row's analyte and times")):
            refuse(f"{rows.where(row)}: {problem}")
        seen.add(key)
    # A span of clean air says no more than its absence, while a blank sniff names its file.
    return [e for e in exposures if e.start is None or not _is_nothing(e)]


def log_beside(recording: Path) -> Path:
    """Where `enose record` puts a recording's log."""
    return recording.parent / f"{recording.stem}-exposures.csv"


def exposures_from_folders(inputs: Sequence[Path]) -> list[Exposure]:
    """The log that a folder with one subfolder of sniffs for each class stands for."""
    return [
        Exposure(clean_text(name), recording=file)
        for folder in inputs
        if folder.is_dir()
        for name, files in class_folders_in(folder).items()
        for file in files
    ]


def _warn_of_unread_amounts(table: Table, columns: list[Column]) -> None:
    unread = [c for c in columns if c.why in ("channel", "amount") and any(c.head)]
    if unread and not column_for(columns, "concentration"):
        log.warning(
            "%s: has no concentration, so gases are only named. If it has, give --role '%s=%s'",
            *(table.path, unread[0], "concentration"),
        )


def _is_nothing(exposure: Exposure) -> bool:
    return is_clean_air(exposure.analyte) or exposure.concentration == 0


def _problem(exposure: Exposure, has_times: bool, has_files: bool) -> str | None:
    if is_missing(exposure.analyte):
        return "has no analyte"
    if has_files and exposure.recording is None:
        return "has no recording, as other rows do"
    if exposure.start is None or exposure.end is None:
        lacking = "start" if exposure.start is None else "end"
        return f"has no {lacking}" if has_times or not has_files else None
    return "its end is not after its start" if exposure.end <= exposure.start else None


def _times(
    table: Table, rows: Rows, column: Column | None, columns: list[Column]
) -> list[float | None]:
    if column is None:
        return [None] * len(rows)
    seconds = TimeColumn(table, column, column_for(columns, "date")).seconds(rows)
    return [time if math.isfinite(time) else None for time in seconds.tolist()]


def _beside(path: Path, name: str) -> Path:
    return path.parent / (PureWindowsPath(name).as_posix() if "\\" in name else name)
