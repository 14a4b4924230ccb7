"""A column's role, guessed from its name and its first cells."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from enose_daemon.files.columns import Column, with_role
from enose_daemon.files.options import setting_for
from enose_daemon.files.table import Table
from enose_daemon.types.data import Floats
from enose_drivers.names import heater_copies
from enose_drivers.text.cells import parse_number
from enose_drivers.text.failed_reads import (
    CLIMATE_RANGES,
    NEVER_READINGS,
    SELDOM_READINGS,
    possible_climate,
)
from enose_drivers.text.roles import (
    TIME_ROLES,
    Role,
    climate_role,
    instrument_role,
    keyword_role,
    mentions_time,
    time_unit_in,
)
from enose_drivers.text.units import (
    CONCENTRATIONS,
    in_celsius,
    is_unit,
    split_suffix,
    standard_unit,
)

_ROWS_THAT_PROVE_A_COUNTER = 10
_EVEN_SHARE = 0.75  # of a clock's steps, which leaves room for gaps
_CLIMATE_UNITS = ("degC", "degF", "%RH")
_BESIDE_T: dict[str, Role] = {"h": "humidity", "p": "ignore"}


def head_numbers(table: Table, column: Column) -> Floats:
    numbers = np.array([parse_number(cell, table.decimal) for cell in column.head], dtype=float)
    return numbers[np.isfinite(numbers)]


def fits_climate(table: Table, column: Column, role: str) -> bool:
    """Whether a column's first values, failed reads aside, are mostly ones that air can have."""
    values = head_numbers(table, column)
    failures = [*NEVER_READINGS, *SELDOM_READINGS, *table.options.missing_numbers]
    values = values[~np.isin(values, failures)]
    if role == "temperature":
        values = in_celsius(values, column.unit or column.name)
    return bool(2 * np.isnan(possible_climate(values, role)).sum() <= len(values))


def guess_roles(table: Table, known: set[str], has_channels: bool) -> list[Column]:
    """`known` are the names of a model's channels, in lower case."""
    columns = [_guess(table, column, known) for column in _named(table)]
    return _tell_amounts_from_channels(columns) if has_channels else columns


def _named(table: Table) -> list[Column]:
    """A file with no header has `time`, if its first column is a clock, then ch1, ch2 and so on."""
    if any(column.name for column in table.columns):
        return table.columns
    first, *others = table.columns
    # A saved index, or a sample's number, may come before the time.
    is_numbered = others and _counts(table, first) and _ticks(table, others[0])
    clock = others[0] if is_numbered and _is_clock(table, others[0]) else first
    columns, count = [], 0
    for column in table.columns:
        told = setting_for(table.options.roles, column.place, column.name)
        is_time = column.holds_timestamps or (column is clock and _is_clock(table, column))
        if told == "time" or (is_time and told != "channel"):
            is_date = column.holds_timestamps and not any(":" in cell for cell in column.head)
            column = replace(column, name="date" if is_date else "time")
        elif told in (None, "ignore") and (
            column is first is not clock or _is_uptime(table, column)
        ):
            pass
        elif any(column.head) and not column.holds_text:
            count += 1
            column = replace(column, name=f"ch{count}")
        columns.append(column)
    return columns


def _guess(table: Table, column: Column, known: set[str]) -> Column:
    if column.name.casefold() in known or heater_copies([column.name]):
        return replace(column, role="channel")
    suffix = split_suffix(column.name)[1]
    role = _named_role(table, column)
    if column.unit in CONCENTRATIONS - {"%"} and role != "concentration":
        return replace(column, role="amount")
    if role := role or instrument_role(column.name, column.unit):
        if role in CLIMATE_RANGES and not fits_climate(table, column, role):
            return _not_climate(column, role)
        why = "housekeeping" if role == "ignore" else ""
        suffix = standard_unit(column.name) if is_unit(column.name) else suffix
        if role in TIME_ROLES:
            suffix = suffix or time_unit_in(column.name)
        return replace(column, role=role, unit=column.unit or suffix, why=why)
    if column.holds_timestamps:
        return replace(column, role="time")
    if not column.name or column.holds_text:
        return ignored(column, "text" if column.name else "no name")
    if (column.unit or suffix) in CONCENTRATIONS and column.suffix != "%":
        return replace(column, role="amount")
    if _counts(table, column):
        return ignored(column, "a counter")
    return replace(column, role="channel")


def _not_climate(column: Column, role: str) -> Column:
    """A column whose name suggests a temperature or a humidity, and whose values are none."""
    if climate_role(split_suffix(column.name)[0]) or column.unit in _CLIMATE_UNITS:
        return ignored(column, f"no {role}, by its values")
    return replace(column, role="channel")


def _named_role(table: Table, column: Column) -> Role | None:
    role = keyword_role(column.name)
    if column.name.casefold() == "t":
        # A room that warms steadily is no clock, if the file has one.
        others = (other for other in table.columns if other.name.casefold() != "t")
        has_clock = column.name == "T" and any(keyword_role(o.name) == "time" for o in others)
        is_clock = column.holds_timestamps or (_rises(table, column) and not has_clock)
        return "time" if is_clock else "temperature"
    if column.name.casefold() in _BESIDE_T and any(
        other.name in ("t", "T") and _named_role(table, other) == "temperature"
        for other in table.columns
    ):
        return _BESIDE_T[column.name.casefold()]
    if column.name == "state" and any(other.name == "entity_id" for other in table.columns):
        return "channel"  # as Home Assistant exports a reading
    if role == "analyte" and any(column.head) and not column.holds_text:
        return None  # a sensor that is called "gas"
    if role or not mentions_time(column.name):
        return role
    steps = np.diff(head_numbers(table, column))
    return "time" if np.any(steps > 0) and np.mean(steps >= 0) >= 0.9 else None


def _tell_amounts_from_channels(columns: list[Column]) -> list[Column]:
    """Channels too may be in ppm or per cent: they are if the table has no others."""
    if with_role(columns, "channel"):
        return columns
    amounts = with_role(columns, "amount")
    units = Counter(column.unit for column in amounts)
    chosen = {c.place for c in amounts if c.unit == units.most_common(1)[0][0]}
    return [replace(c, role="channel") if c.place in chosen else c for c in columns]


def ignored(column: Column, why: str) -> Column:
    return replace(column, role="ignore", why=why)


def _rises(table: Table, column: Column) -> bool:
    steps = np.diff(head_numbers(table, column))
    return len(steps) > 0 and bool(np.mean(steps > 0) >= 0.9)


def _is_clock(table: Table, column: Column) -> bool:
    """A sensor too may rise, but unevenly, or from a level like that of the others."""
    if not _rises(table, column):
        return False
    numbers = head_numbers(table, column)
    steps = np.diff(numbers)
    if np.mean(np.isclose(steps, np.median(steps), rtol=0.1, atol=0)) < _EVEN_SHARE:
        return False
    if numbers[0] <= np.ptp(numbers):
        return True
    levels = (head_numbers(table, other)[:1] for other in table.columns[column.place + 1 :])
    return not any(np.any((level / 3 < numbers[0]) & (numbers[0] < 3 * level)) for level in levels)


def _ticks(table: Table, column: Column) -> bool:
    """Whether it rises as evenly as only a clock does."""
    steps = np.diff(head_numbers(table, column))
    if len(steps) < _ROWS_THAT_PROVE_A_COUNTER or np.median(steps) <= 0:
        return False
    return np.allclose(steps, np.median(steps), rtol=0.1) and not _counts(table, column)


def _is_uptime(table: Table, column: Column) -> bool:
    """A board's own clock, after the terminal's."""
    return column.place == 1 and table.columns[0].holds_timestamps and _ticks(table, column)


def _counts(table: Table, column: Column) -> bool:
    is_numbered_sensor = table.columns[column.place].name[-1:].isdigit()
    cells = (cell.strip() for cell in column.head)
    numbers = (int(cell) if cell.isdecimal() and len(cell) < 20 else np.nan for cell in cells)
    is_long = len(column.head) > _ROWS_THAT_PROVE_A_COUNTER
    return is_long and not is_numbered_sensor and all(b - a == 1 for a, b in pairwise(numbers))
