"""A column of times as seconds. Timestamps count from 1970, and are UTC unless they say."""

import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column
from enose_daemon.files.meaning.guessing import head_numbers
from enose_daemon.files.table import Damage, Rows, Table, refuse, shown
from enose_daemon.types.data import Floats
from enose_drivers.text.cells import MISSING, RESPELLINGS, TIMESTAMP, is_timestamp
from enose_drivers.text.units import DAY, SECONDS_IN, SERIAL_OF_1970

_MINUTES_AND_SECONDS = re.compile(r"(?<![:\w])m[a-z]*:s", re.IGNORECASE)
_MIDNIGHT = r"[T ]00:00(:00)?$"  # as a spreadsheet writes it after a date
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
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
            for old, new in RESPELLINGS.items()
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
        unit = column.unit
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

    def doubt_of_seconds(self) -> str | None:
        """Boards print milliseconds since their start. With no header, that is too likely."""
        column, numbers = self.column, head_numbers(self._table, self.column)
        if column.unit or len(numbers) < 2 or numbers[0] >= 1e9 or np.any(numbers % 1):
            return None
        step, option = np.median(np.abs(np.diff(numbers))), f"--unit '{column}="
        doubt = f"steps of {step:g} may be seconds or milliseconds"
        if step >= 10 and not self._table.columns[column.place].name:
            refuse(f"{self._table.path}, column {column}: {doubt}. Give {option}s' or {option}ms'")
        if step >= (100 if column.name.casefold() == "time" else 10) and step % 60:
            return f"{doubt}. They are taken as seconds; if they are not, give {option}ms'"
        return None

    def _timestamps(self, rows: Rows) -> Floats:
        texts, parts = self._parts(rows)
        first, second, third = (_numbers(parts[key]) for key in ("first", "second_part", "third"))
        year_first = (parts["first"].str.len_chars() == 4).fill_null(False).to_numpy() & (
            first > 31
        )
        month_first = _is_name(parts["first"])
        unclear = np.isfinite(first) & ~year_first & ~month_first & ~_is_name(parts["second_part"])
        if (unclear := unclear & (parts["mark"] != ".").fill_null(False).to_numpy()).any():
            month_first |= unclear & self._is_month_first
        year = np.where(year_first, first, np.where(third < 100, third + 2000, third))
        month = np.where(month_first, first, second)
        day = np.where(year_first, third, np.where(month_first, second, first))
        has_date, has_clock = (parts[key].is_not_null().to_numpy() for key in ("first", "hour"))
        seconds = np.where(has_date, _days_since_1970(year, month, day) * DAY, 0.0) + _clock(parts)
        seconds[~has_date & ~has_clock] = np.nan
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
        return texts, texts.str.extract_groups(TIMESTAMP).struct.unnest()

    @cached_property
    def _is_month_first(self) -> bool:
        """As the user says, or as any day past the twelfth in the file shows."""
        if self._table.options.dates:
            return self._table.options.dates == "month-first"
        example = ""
        for rows, texts, parts in self._all_parts():
            first, second = _numbers(parts["first"]), _numbers(parts["second_part"])
            if np.any((first > 12) & (first <= 31)) or np.any(second > 12):
                return bool(np.any(second > 12))
            if not example and len(differing := np.flatnonzero(np.abs(first - second) > 0)):
                row = int(differing[0])
                example = f"{rows.where(row, self.column)}: {shown(texts[row])}"
        if example:
            refuse(f"{example} can be read two ways. Give --dates day-first or --dates month-first")
        return False

    def _all_parts(self) -> Iterator[tuple[Rows, pl.Series, pl.DataFrame]]:
        for rows in self._table.rows([], Damage(tolerated=True), short_rows=True):
            yield rows, *self._parts(rows)


def _is_name(part: pl.Series) -> np.ndarray:
    return part.str.contains("^[A-Za-z]").fill_null(False).to_numpy(writable=True)


def _numbers(part: pl.Series) -> Floats:
    """The part's digits, or the number of the month that it names."""
    numbers = part.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if numbers.null_count() > part.null_count():
        names = part.str.slice(0, 3).str.to_lowercase()
        months = names.replace_strict(_MONTHS, range(1, 13), default=None, return_dtype=pl.Float64)
        numbers = numbers.fill_null(months)
    return numbers.to_numpy()


def _days_since_1970(year: Floats, month: Floats, day: Floats) -> Floats:
    """NaN for a date that does not exist."""
    valid = (month >= 1) & (month <= 12) & (day >= 1) & np.isfinite(year)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    start, end = (each.astype("datetime64[D]").astype(float) for each in (months, months + 1))
    return np.where(valid & (day <= end - start), start + day - 1, np.nan)


def _clock(parts: pl.DataFrame) -> Floats:
    hour, minute, second, zone_hour, zone_minute = (
        np.nan_to_num(_numbers(parts[key]))
        for key in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = parts["half"].fill_null("").str.to_lowercase()
    hour = np.where((half != "").to_numpy(), hour % 12 + 12 * (half == "p").to_numpy(), hour)
    zone = 3600 * zone_hour + 60 * np.copysign(zone_minute, zone_hour)
    return np.where(
        (minute < 60) & (second < 61), 3600 * hour + 60 * minute + second - zone, np.nan
    )
