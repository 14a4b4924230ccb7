"""A table whose rows are samples in time."""

from collections.abc import Iterator

import numpy as np

from enose_daemon.files.columns import column_for, common_unit, with_role
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.stages import find_stage_column
from enose_daemon.files.meaning.times import TimeColumn
from enose_daemon.files.recording import Recording
from enose_daemon.files.table import Damage, Rows, Table, refuse
from enose_daemon.types.data import Floats
from enose_drivers.block import Block
from enose_drivers.text.roles import Role
from enose_drivers.text.units import DAY

_ROLES: tuple[Role, ...] = ("channel", "time", "date", "stage", "temperature", "humidity")
# A serial line garbles a sample now and then. More than this is a file that we misunderstand.
_DAMAGE_ALWAYS_ALLOWED, _DAMAGED_SHARE_ALLOWED = 3, 0.02
_UNPLUGGED_THERMOMETER = -127  # as a DS18B20 reads


class TableRecording(Recording):
    def __init__(self, table: Table) -> None:
        self.path, self._table = table.path, table
        self.columns, self._stages = find_stage_column(table, assign_roles(table, _ROLES))
        self._channels = with_role(self.columns, "channel")
        self.channels = tuple(column.name for column in self._channels)
        self.unit = common_unit(self._channels)
        time, date = column_for(self.columns, "time"), column_for(self.columns, "date")
        clock = time or (date if date and ":" in "".join(date.head) else None)
        self._time = TimeColumn(table, clock, date if time else None) if clock else None
        if not self._time and not table.options.rate:
            has_header = any(column.name for column in table.columns)
            cause = "no time column" if has_header else "no header, and no column is surely a clock"
            refuse(
                f"{self.path}: has {cause}. Give the rate in samples a second with --rate, or "
                f"name the time column with --role '{'NAME' if has_header else '#1'}=time'"
            )
        self._doubt = self._time.doubt_of_seconds() if self._time else None

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        numeric = [c for c in self.columns if c.role in ("channel", "temperature", "humidity")]
        numeric += [self._time.column] if self._time and self._time.is_numeric else []
        damage = Damage(tolerated=True)
        count, last = 0, np.nan
        notes += [self._doubt] if self._doubt else []
        for rows in self._table.rows(numeric, damage):
            times = self._times(rows, count, last)
            block = Block(
                times,
                rows.measurements(self._channels),
                self._stages.read(rows) if self._stages else None,
                self._climate(rows, "temperature"),
                self._climate(rows, "humidity"),
            )
            if not (timed := np.isfinite(times)).all():
                damage.add(f"{rows.where(int(timed.argmin()))}: has no time", int((~timed).sum()))
                block = block[timed]  # type: ignore[index]
            count, last = count + len(rows), block.times[-1] if len(block) else last
            _check(damage, count)
            yield block, rows.share
        _check(damage, count)
        if damage.messages:
            notes.append(f"lines of text among the samples were passed over: {damage.messages:,}")
        if damage.count:
            first = damage.first.removeprefix(f"{self.path}, ")
            notes.append(f"{damage.count:,} damaged, and taken as failed reads. First, {first}")

    def _times(self, rows: Rows, count: int, last: float) -> Floats:
        if self._time is None:
            return np.arange(count, count + len(rows)) / (self._table.options.rate or 1.0)
        times = self._time.seconds(rows)
        if not self._time.is_numeric and not np.any(times >= DAY):
            # A time of day with no date starts again at midnight.
            timed = np.isfinite(times)
            start = last if np.isfinite(last) else times[timed][:1]
            days = np.cumsum(np.ceil(np.diff(times[timed], prepend=start) / -DAY - 0.5).clip(0))
            times[timed] += DAY * days
        return times

    def _climate(self, rows: Rows, role: Role) -> Floats | None:
        if (column := column_for(self.columns, role)) is None:
            return None
        values = rows.measurements([column])[:, 0]
        values[values == _UNPLUGGED_THERMOMETER] = np.nan
        scale = (column.unit or column.name).rstrip(")")[-1] if role == "temperature" else ""
        if scale == "F":
            return (values - 32) / 1.8
        return values - 273.15 if scale == "K" else values


def _check(damage: Damage, rows: int) -> None:
    if damage.count > min(rows, _DAMAGE_ALWAYS_ALLOWED) + _DAMAGED_SHARE_ALLOWED * rows:
        refuse(f"{damage.first}. {damage.count:,} lines or cells are damaged in all")
