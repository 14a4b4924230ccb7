"""A table whose rows are samples in time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column, column_for, common_unit, with_role
from enose_daemon.files.meaning.guessing import fits_climate, ignored
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.stages import find_stage_column
from enose_daemon.files.meaning.times import Clock
from enose_daemon.files.pivot import (
    PivotedTable,
    refuse_sensors_in_turn,
    with_a_row_for_each_sample,
)
from enose_daemon.files.recording import Recording
from enose_daemon.files.table import Damage, Rows, Table, join_rows, refuse
from enose_daemon.types.data import Floats
from enose_drivers.block import Block
from enose_drivers.text.failed_reads import CLIMATE_RANGES, possible_climate
from enose_drivers.text.roles import LABEL_ROLES, Role
from enose_drivers.text.units import in_celsius

_ROLES: tuple[Role, ...] = (
    "channel",
    "time",
    "date",
    "stage",
    "temperature",
    "humidity",
    *LABEL_ROLES,
)
_MOST_TITLE_LINES = 9


class TableRecording(Recording):
    def __init__(self, table: Table) -> None:
        if table.holds_patterns:
            refuse(f"{table.path}: is a pattern table, for `enose calibrate` and `enose identify`")
        if table.title.count("\n") > _MOST_TITLE_LINES and not any(c.head for c in table.columns):
            refuse(f"{table.path}: holds no samples that can be split. Give --line-pattern")
        self.path, self.table = table.path, with_a_row_for_each_sample(table)
        table = self.table
        columns, self._stages = find_stage_column(table, assign_roles(table, _ROLES))
        refuse_sensors_in_turn(table, columns)
        self.clock = Clock(table, columns)
        self.columns = [self._settled(column) for column in _without_empty_channels(table, columns)]
        self._channels = with_role(self.columns, "channel")
        self.channels = tuple(column.name for column in self._channels)
        self.unit = common_unit(self._channels)

    def label_changes(self) -> tuple[Floats, Rows]:
        """The rows at which any column of labels changes, the first included, and their times."""
        names = [str(column.place) for column in self.columns if column.role in LABEL_ROLES]
        differs = pl.any_horizontal(pl.col(names).ne_missing(pl.col(names).shift()))
        starts, parts = [], []
        for times, rows in self._timed_rows([], Damage(tolerated=True)):
            is_change = rows.frame.select(differs).to_series().to_numpy(writable=True)
            is_change[0] = True
            starts.append(times[is_change])
            parts.append(rows[is_change])
        if not parts:
            refuse(f"{self.path}: holds no samples")
        return np.concatenate(starts), replace(join_rows(parts), damage=Damage())

    def _settled(self, column: Column) -> Column:
        if column.role in CLIMATE_RANGES and not fits_climate(self.table, column, column.role):
            unit = "degrees" if column.role == "temperature" else "per cent"
            refuse(f"{self.path}, column {column}: its values are no {column.role} in {unit}")
        if self.clock.column and column.place == self.clock.column.place:
            return column if column.role == "date" else replace(column, role="time")
        return ignored(column, "a second time") if column.role == "time" else column

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        numeric = [c for c in self.columns if c.role in ("channel", "temperature", "humidity")]
        damage = Damage(tolerated=True)
        notes += self.clock.notes
        for times, rows in self._timed_rows(numeric, damage):
            block = Block(
                times,
                rows.measurements(self._channels),
                self._stages.read(rows) if self._stages else None,
                self._climate(rows, "temperature"),
                self._climate(rows, "humidity"),
            )
            if isinstance(self.table, PivotedTable):  # other sensors may have more samples
                block = block[~np.isnan(block.values).all(axis=1)]  # type: ignore[index]
            yield block, rows.share
        notes += damage.notes(self.path)

    def _timed_rows(self, numeric: list[Column], damage: Damage) -> Iterator[tuple[Floats, Rows]]:
        count, last = 0, np.nan
        for every in self.table.rows([*numeric, *self.clock.numeric], damage):
            if not len(rows := self._without_empty_rows(every)):
                continue
            times = self.clock.seconds(rows, count, last)
            count += len(rows)
            if not (timed := np.isfinite(times)).all():
                damage.add(f"{rows.where(int(timed.argmin()))}: has no time", int((~timed).sum()))
                times, rows = times[timed], rows[timed]
            damage.check(count)
            if len(times):
                last = times[-1]
                yield times, rows
        damage.check(count)

    def _without_empty_rows(self, rows: Rows) -> Rows:
        """A spreadsheet saves rows that were once used, with no time and no reading."""
        is_empty = np.full(len(rows), self.clock.column is not None)
        for column in filter(None, [self.clock.column, *self._channels]):
            cells = rows.series(column)
            cells = cells.str.strip_chars().replace("", None) if cells.dtype == pl.String else cells
            if not (is_empty := is_empty & cells.is_null().to_numpy()).any():
                return rows
        return rows[~is_empty]

    def _climate(self, rows: Rows, role: Role) -> Floats | None:
        if (column := column_for(self.columns, role)) is None:
            return None
        values = rows.numbers([column])[:, 0]
        values[np.isin(values, self.table.options.missing_numbers)] = np.nan
        if role == "temperature":
            values = in_celsius(values, column.unit or column.name)
        return possible_climate(values, role)


def _without_empty_channels(table: Table, columns: list[Column]) -> list[Column]:
    """A logger writes a column for each field that it has, used or not."""
    known = {name.casefold() for name in table.options.model_channels}
    channels = with_role(columns, "channel")
    empty = [
        c
        for c in channels
        if c.head and not any(c.head) and not c.why and c.name.casefold() not in known
    ]
    if not empty or len(empty) == len(channels):
        return columns
    for rows in table.rows([], Damage(tolerated=True)):
        if not (empty := [column for column in empty if not any(rows.texts(column))]):
            break
    return [ignored(column, "empty") if column in empty else column for column in columns]
