"""A column of times as seconds. Timestamps count from 1970, and are UTC unless they say."""

import re
from functools import cached_property

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column, column_for
from enose_daemon.files.meaning.guessing import head_numbers
from enose_daemon.files.table import Damage, Rows, Table, refuse, shown
from enose_daemon.types.data import Floats
from enose_drivers.text import clocks
from enose_drivers.text.cells import MISSING, is_timestamp
from enose_drivers.text.units import DAY, SECONDS_IN, SERIAL_OF_1970

_MINUTES_AND_SECONDS = re.compile(r"(?<![:\w])m[a-z]*:s", re.IGNORECASE)
_MIDNIGHT = r"[T ]00:00(:00)?$"  # as a spreadsheet writes it after a date
_SERIALS = (36_526.0, 73_050.0)  # a spreadsheet's numbers for the years 2000 to 2099
_EPOCHS = {"ms": 1e12, "us": 1e15, "ns": 1e18}  # about what the year 2001 is in each


class TimeColumn:
    """Reads `column`, after the day in `date` if the file keeps that apart."""

    def __init__(self, table: Table, column: Column, date: Column | None = None) -> None:
        self._table, self.column = table, column
        pairs = zip(date.head if date else (), column.head, strict=False)
        joined = [f"{re.sub(_MIDNIGHT, '', day.strip())} {time.strip()}" for day, time in pairs]
        self._date = date if 2 * sum(map(is_timestamp, joined)) > len(joined) else None
        self.is_numeric = not self._date and not column.holds_timestamps
        days = head_numbers(table, date) if date and not self.is_numeric else np.zeros(0)
        self._serial_date = date if len(days) and _SERIALS[0] < days[0] < _SERIALS[1] else None
        head = joined if self._date else [cell.strip() for cell in column.head]
        self._respellings = {
            old: re.sub(r"\\(\d)", r"${\1}", new)
            for old, new in clocks.RESPELLINGS.items()
            if any(re.match(old, cell) for cell in head)
        }
        if _MINUTES_AND_SECONDS.search(f"{column.name} {column.unit}"):
            self._respellings[r"^(\d+:\d\d)$"] = "0:${1}"
        self.unit = self._find_unit() if self.is_numeric else "s"

    def seconds(self, rows: Rows) -> Floats:
        """NaN where a row has no time."""
        if self._serial_date:
            days = np.floor(rows.numbers([self._serial_date])[:, 0]) - SERIAL_OF_1970
            return days * DAY + self._timestamps(rows) % DAY
        if not self.is_numeric:
            return self._timestamps(rows)
        numbers = rows.numbers([self.column])[:, 0]
        if self.unit == "serial":
            return np.round((numbers - SERIAL_OF_1970) * DAY, 3)
        factor = SECONDS_IN[self.unit]
        return numbers * factor if factor >= 1 else numbers / round(1 / factor)

    def _find_unit(self) -> str:
        column = self.column
        unit = column.unit and column.unit.lower()  # mS and uS are often written for ms and us
        if unit in (*SECONDS_IN, "serial"):
            return str(unit)
        where, option = f"{self._table.path}, column {column}", f"--unit '{column}="
        if column.holds_text:
            refuse(
                f"{where}: {shown(max(column.head, key=len))} is no time that can be read. Write "
                f"seconds or 2026-01-31 14:05:07, or give --role '{column}=ignore' and --rate"
            )
        if column.unit:
            refuse(f"{where}: {unit} is no unit of time. Give {option}s', or ms, min, h or days")
        numbers = head_numbers(self._table, column)
        if len(numbers) < 2:
            return "s"
        first, step = numbers[0], np.median(np.abs(np.diff(numbers)))
        if _SERIALS[0] < first < _SERIALS[1] and 0 < step < 0.9e-3:
            refuse(
                f"{where}: {first} may be seconds or a spreadsheet's date. "
                f"Give {option}s' or {option}serial'"
            )
        return next((unit for unit, size in _EPOCHS.items() if size <= first < 4 * size), "s")

    def settle_milliseconds(self) -> str | None:
        """Boards print milliseconds since their start. Gives a note if these may be such."""
        column, numbers = self.column, head_numbers(self._table, self.column)
        if column.unit or len(numbers) < 2 or numbers[0] >= 1e9 or np.any(numbers % 1):
            return None
        step, option = np.median(np.abs(np.diff(numbers))), f"--unit '{column}="
        doubt = f"steps of {step:g} may be seconds or milliseconds"
        name = self._table.columns[column.place].name.casefold()
        # Nobody samples at such odd, long intervals, and a timestamp in seconds counts from 1970.
        if step % 60 and step >= {"timestamp": 100, "": 1000}.get(name, 3600):
            self.unit = "ms"
            return f"{doubt}. They are taken as milliseconds; if they are not, give {option}s'"
        if step >= 10 and not name:
            refuse(f"{self._table.path}, column {column}: {doubt}. Give {option}s' or {option}ms'")
        if step >= (100 if name == "time" else 10) and step % 60:
            return f"{doubt}. They are taken as seconds; if they are not, give {option}ms'"
        return None

    def _timestamps(self, rows: Rows) -> Floats:
        texts, parts = self._parts(rows)
        days = {
            day: clocks.days_since_1970(day, self._date_order if clocks.needs_order(day) else None)
            for day in parts["date"].drop_nulls().unique()
        }
        dates = parts["date"].replace_strict(days, default=0.0, return_dtype=pl.Float64)
        numbers = (_numbers(parts[key]) for key in clocks.CLOCK_NUMBERS)
        half = parts["half"].fill_null("").str.to_lowercase().to_numpy()
        seconds = dates.to_numpy() * DAY + clocks.seconds_of_day(half, *numbers)
        seconds[(parts["date"].is_null() & parts["hour"].is_null()).to_numpy()] = np.nan
        for row in np.flatnonzero(np.isnan(seconds)).tolist():
            if texts[row].casefold() not in MISSING:
                where = rows.where(row, self.column)
                rows.damage.add(f"{where}: {shown(texts[row])} is not a date or a time")
        return seconds

    def _parts(self, rows: Rows) -> tuple[pl.Series, pl.DataFrame]:
        texts = rows.series(self.column).fill_null("").str.strip_chars()
        if self._date:
            days = rows.series(self._date).fill_null("").str.strip_chars()
            texts = days.str.replace(_MIDNIGHT, "") + " " + texts
        for old, new in self._respellings.items():
            texts = texts.str.replace(old, new)
        return texts, texts.str.extract_groups(clocks.TIMESTAMP).struct.unnest()

    @cached_property
    def _date_order(self) -> clocks.DateOrder:
        """As the user says, or as any day past the twelfth in the file shows."""
        if self._table.options.dates:
            return self._table.options.dates
        example = ""
        for rows in self._table.rows([], Damage(tolerated=True), short_rows=True):
            dates = self._parts(rows)[1]["date"]
            for day in filter(clocks.needs_order, dates.drop_nulls().unique(maintain_order=True)):
                if order := clocks.proved_order(day):
                    return order
                if not example and clocks.is_ambiguous(day):
                    example = f"{rows.where(dates.index_of(day) or 0, self.column)}: {shown(day)}"
        if example:
            refuse(f"{example} can be read two ways. Give --dates day-first or --dates month-first")
        return "day-first"


class Clock:
    """The times of a recording's rows: from its best time column, or from the rate."""

    def __init__(self, table: Table, columns: list[Column]) -> None:
        time, date = column_for(columns, "time"), column_for(columns, "date")
        clock = time or (date if date and ":" in "".join(date.head) else None)
        self._rate = table.options.rate or 1.0
        self._time = TimeColumn(table, clock, date if time else None) if clock else None
        if not self._time and not table.options.rate:
            has_header = any(column.name for column in table.columns)
            cause = "no time column" if has_header else "no header, and no column is surely a clock"
            refuse(
                f"{table.path}: has {cause}. Give the rate in samples a second with --rate, or "
                f"name the time column with --role '{'NAME' if has_header else '#1'}=time'"
            )
        doubt = self._time.settle_milliseconds() if self._time else None
        stamps = [c for c in columns if c.why == "a second time" and c.holds_timestamps]
        is_guessed = self._time and self._time.is_numeric and self._time.column.why != "--role"
        # A board's own clock starts again with the board, and the logger's does not.
        if stamps and is_guessed and (doubt or self._goes_back(table)):
            self._time, doubt = TimeColumn(table, stamps[0], date), None
        self.column = self._time.column if self._time else None
        self.unit = self._time.unit if self._time else "s"
        self.numeric = [self._time.column] if self._time and self._time.is_numeric else []
        self.notes = [doubt] if doubt else []

    def seconds(self, rows: Rows, count: int, last: float) -> Floats:
        """`count` rows came before these, and the latest of them had the time `last`."""
        if self._time is None:
            return np.arange(count, count + len(rows)) / self._rate
        times = self._time.seconds(rows)
        if not self._time.is_numeric and not np.any(times >= DAY):
            # A time of day with no date starts again at midnight.
            timed = np.isfinite(times)
            start = last if np.isfinite(last) else times[timed][:1]
            times[timed] += DAY * clocks.midnights_in(np.diff(times[timed], prepend=start)).cumsum()
        return times

    def _goes_back(self, table: Table) -> bool:
        assert self._time
        last = -np.inf
        for rows in table.rows([self._time.column], Damage(tolerated=True)):
            if np.any(np.diff(times := self._time.seconds(rows), prepend=last) < 0):
                return True
            last = times[-1]
        return False


def _numbers(part: pl.Series) -> Floats:
    numbers = part.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.fill_null(0).to_numpy()
