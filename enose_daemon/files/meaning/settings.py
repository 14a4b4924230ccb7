"""Which file each of the user's settings is for, and whether it names a column there."""

import logging
from collections.abc import Collection, Sequence
from difflib import get_close_matches
from pathlib import Path

from enose_daemon.files.columns import Column, listed
from enose_daemon.files.options import ReadOptions, names_column
from enose_daemon.files.table import refuse
from enose_drivers.text.roles import Role, keyword_role

LOG_ROLES: tuple[Role, ...] = (
    "start", "end", "duration", "date", "analyte", "label", "concentration", "unit", "amount",
    "recording", "group", "age",
)  # fmt: skip
_LOG_ROLES_WITH_UNITS = ("start", "end", "duration", "concentration")

log = logging.getLogger(__name__)


def settings_of_log(options: ReadOptions) -> ReadOptions:
    """One set of options serves a recording and its log. These are the log's."""
    roles = {name: role for name, role in options.roles.items() if role in LOG_ROLES}
    units = {
        name: unit
        for name, unit in options.units.items()
        if name.casefold() in map(str.casefold, roles)
        or (name not in options.roles and keyword_role(name) in _LOG_ROLES_WITH_UNITS)
    }
    return ReadOptions(roles=roles, units=units)


def check_settings(
    path: Path, columns: Sequence[Column], options: ReadOptions, usable: Collection[Role]
) -> None:
    """Refuses a setting that is for this file and would change nothing in it."""
    is_recording = "time" in usable
    elsewhere = settings_of_log(options) if is_recording else ReadOptions()
    measured = [column for column in columns if column.role in ("channel", "amount")]
    for name, role in options.roles.items():
        if role == "date" and not _names_any(name, columns):
            # A recording and its log may each have one.
            log.warning("%s: has no column %s to give the role date", path, name)
        elif name not in elsewhere.roles or (options.says_recording and not options.reference):
            _check(path, "--role", name, columns)
    for name in options.units:
        if name not in elsewhere.units:
            _check(path, "--unit", name, measured if "*" in name else columns)
    for name in options.types:
        _check(path, "--sensor-type", name, columns)


def _names_any(pattern: str, columns: Sequence[Column]) -> bool:
    return any(names_column(pattern, column.name, column.place) for column in columns)


def _check(path: Path, option: str, pattern: str, columns: Sequence[Column]) -> None:
    if _names_any(pattern, columns):
        return
    names = {str(column).casefold(): column for column in columns}
    nearest = get_close_matches(pattern.casefold(), names, 1, cutoff=0.5)
    hint = f"Did you mean {names[nearest[0]]}?" if nearest else f"It can name {listed(columns)}"
    refuse(f"{path}: has no column {pattern} for {option}. {hint}")
