"""What a table says was in the air."""

import math
from collections.abc import Sequence

import numpy as np

from enose_daemon.files.columns import Column, column_for, with_role
from enose_daemon.files.labels import is_clean_air, label_key, one_spelling
from enose_daemon.files.meaning.times import TimeColumn
from enose_daemon.files.table import Rows, refuse
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_drivers.text.cells import is_missing
from enose_drivers.text.units import in_ppm, standard_unit

MAX_ANALYTES = 1000


def read_truth(rows: Rows, columns: Sequence[Column]) -> tuple[tuple[Analyte, ...], Floats]:
    """The analytes, and rows by analytes of their amounts. NaN is not known."""
    label = column_for(columns, "label") or column_for(columns, "analyte")
    if amounts := with_role(columns, "amount"):
        return _from_amounts(rows, amounts)
    if label is None:
        return (), np.zeros((len(rows), 0))
    return truth_of_labels(rows, read_labels(rows, label), columns)


def read_labels(rows: Rows, column: Column) -> list[str]:
    """Each row's label, as the user renames it, and in one spelling."""
    texts = rows.texts(column)
    names = {text: rows.table.options.renamed(text) for text in set(texts)}
    return one_spelling([names[text] for text in texts])


def recorded_amounts(rows: Rows, columns: Sequence[Column]) -> tuple[tuple[Analyte, ...], Floats]:
    """Set points or an analyser's readings. An empty cell or a failed read is not known."""
    analytes, factors = _analytes_of(rows, columns)
    amounts = rows.measurements(columns)
    amounts[np.isinf(amounts)] = np.nan
    return analytes, amounts.clip(0) * factors  # an analyser's noise goes below zero


def read_groups(rows: Rows, columns: Sequence[Column]) -> list[str] | None:
    """Each row's group, in one spelling, or None if the table has no such column."""
    column = column_for(columns, "group")
    return one_spelling(rows.texts(column)) if column else None


def read_ages(rows: Rows, columns: Sequence[Column]) -> Floats | None:
    """Each row's age, a date being its Unix seconds, or None if the table has no such column."""
    if (column := column_for(columns, "age")) is None:
        return None
    if column.holds_timestamps:
        return TimeColumn(rows.table, column).seconds(rows)
    return rows.numbers([column])[:, 0]


def concentrations(
    rows: Rows, columns: Sequence[Column], names: Sequence[str]
) -> tuple[list[float | None], list[str | None]]:
    """The `concentration` and `unit` of each row. One analyte has them in every row or in none."""
    column, unit_column = column_for(columns, "concentration"), column_for(columns, "unit")
    if column is None:
        return [None] * len(rows), [None] * len(rows)
    written = rows.texts(unit_column) if unit_column else [""] * len(rows)
    amounts: list[float | None] = []
    units: list[str | None] = []
    first_units: dict[str, str | None] = {}
    for row, amount in enumerate(_checked(rows, [column])[:, 0].tolist()):
        where, name = rows.where(row, column), names[row]
        unit = None if is_missing(written[row]) else standard_unit(written[row])
        if unit and column.suffix and unit != column.unit:
            refuse(f"{where}: is in {column.unit}, but the row's unit is {unit}. Correct one")
        factor, unit = in_ppm(unit or column.unit or "")
        is_measured = not (math.isnan(amount) or is_clean_air(name) or is_missing(name))
        if is_measured and amount and not unit:
            refuse(f"{where}: has no unit. Fill it in, or give --unit '{column}=ppm'")
        amounts.append(amount * factor if is_measured else None)
        units.append(unit if is_measured and unit else None)
        if amount != 0 and first_units.setdefault(name, units[-1]) != units[-1]:
            here, there = (f"in {u}" if u else "unmeasured" for u in (units[-1], first_units[name]))
            refuse(f"{where}: {name} is {here} here, and {there} in an earlier row")
    return amounts, units


def _analytes_of(rows: Rows, columns: Sequence[Column]) -> tuple[tuple[Analyte, ...], Floats]:
    """The analyte of each column of amounts, and the factor that gives its unit."""
    keys = [label_key(column.name) for column in columns]
    if len(set(keys)) < len(keys):
        twice = next(
            column for column, key in zip(columns, keys, strict=True) if keys.count(key) > 1
        )
        refuse(f"{rows.table.path}: two columns hold amounts of {twice}")
    factors, units = zip(*(in_ppm(column.unit or "ppm") for column in columns), strict=True)
    analytes = (Analyte(name=c.name, unit=unit) for c, unit in zip(columns, units, strict=True))
    return tuple(analytes), np.array(factors)


def _from_amounts(rows: Rows, columns: Sequence[Column]) -> tuple[tuple[Analyte, ...], Floats]:
    analytes, factors = _analytes_of(rows, columns)
    amounts = _checked(rows, columns) * factors
    if not np.any(amounts == 0):
        # A table that never writes a zero leaves the cell of an absent gas empty.
        is_empty = np.array([[not text for text in rows.texts(c)] for c in columns]).T
        amounts[is_empty] = 0.0
    return analytes, amounts


def truth_of_labels(
    rows: Rows, names: Sequence[str], columns: Sequence[Column]
) -> tuple[tuple[Analyte, ...], Floats]:
    """As `read_truth`, for rows with these labels."""
    levels, units = concentrations(rows, columns, names)
    gases = [
        name for name in dict.fromkeys(names) if not is_missing(name) and not is_clean_air(name)
    ]
    places = {name: place for place, name in enumerate(gases)}
    unit_of = {name: unit for name, unit in zip(names, units, strict=True) if unit}
    if len(gases) > MAX_ANALYTES:
        refuse(f"{rows.table.path}: has {len(gases):,} classes; the limit is {MAX_ANALYTES}")
    amounts = np.zeros((len(rows), len(gases)))
    for row, (name, level) in enumerate(zip(names, levels, strict=True)):
        if is_missing(name):
            amounts[row] = np.nan
        elif name in places:
            amounts[row, places[name]] = 1.0 if level is None else level
    return tuple(Analyte(name=name, unit=unit_of.get(name)) for name in gases), amounts


def _checked(rows: Rows, columns: Sequence[Column]) -> Floats:
    amounts = rows.numbers(columns)
    for row, place in np.argwhere((amounts < 0) | np.isinf(amounts))[:1]:
        refuse(f"{rows.where(row, columns[place])}: {amounts[row, place]:g} cannot be an amount")
    return amounts
