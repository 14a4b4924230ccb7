"""Dates and times of day as seconds. Timestamps count from 1970, and are UTC unless they say."""

import math
import re
from datetime import date
from typing import Any, Literal

import numpy as np

from enose_drivers.text.units import DAY

DateOrder = Literal["day-first", "month-first", "year-first"]

_CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AaPp])?(?:\.?[Mm]\.?)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<zone_hour>[+-]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DATE = r"(\d{1,4}|[A-Za-z]{3,9})[-/. ] ?(\d\d?|[A-Za-z]{3,9})[-/., ] ?(\d{1,4})"
TIMESTAMP = rf"^(?:(?:[A-Za-z]{{3,9}},? )??(?P<date>{_DATE})(?:$|,?[T_ ]\s*))?(?:{_CLOCK})?$"
CLOCK_NUMBERS = ("hour", "minute", "second", "zone_hour", "zone_minute")

# Other spellings, each with the one above that it stands for.
RESPELLINGS = {
    r"^(20\d\d)([01]\d)([0-3]\d)[T_ -]?([0-2]\d)([0-5]\d)(\d\d(?:\.\d+)?Z?)$": (
        r"\1-\2-\3 \4:\5:\6"
    ),
    r"^(\S{8,10}[T_ ]\d\d?)[-._](\d\d)[-._](\d\d(?:[.,]\d+)?)$": r"\1:\2:\3",
    r"^(.{0,12}\d:\d\d:\d\d):(\d{3})$": r"\1.\2",
    r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) ([\d:.]+) (\d{4})$": r"\2 \1 \4 \3",
    r"^0 days (.*)$": r"\1",
    r"^(\d\d?:\d\d[.,]\d+)$": r"0:\1",
}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_EPOCH = date(1970, 1, 1)


def timestamp_parts(cell: str) -> dict[str, str] | None:
    """The named groups of TIMESTAMP, empty where the cell has none. None if it is no timestamp."""
    for old, new in RESPELLINGS.items():
        cell = re.sub(old, new, cell)
    return match.groupdict("") if cell and (match := re.match(TIMESTAMP, cell)) else None


def days_since_1970(day: str, order: DateOrder | None) -> float:
    """NaN for a date that does not exist. `order` counts only where `needs_order` holds."""
    first, second, third = _parts(day)
    if (first.isdigit() and len(first) == 4) or (order == "year-first" and needs_order(day)):
        first, third = third, first
    elif first.isalpha() or (order == "month-first" and second.isdigit()):
        first, second = second, first
    try:
        month = int(second) if second.isdigit() else _MONTHS.index(second[:3].lower()) + 1
        year = int(third) + 2000 * (int(third) < 100)
        return float((date(year, month, int(first)) - _EPOCH).days)
    except ValueError:
        return math.nan


def needs_order(day: str) -> bool:
    """Whether a date's form leaves open which number is the month, as 03/04/2026 does."""
    first, second, _ = _parts(day)
    return first.isdigit() and second.isdigit() and len(first) < 3


def proved_order(day: str) -> DateOrder | None:
    """The order that a day past the twelfth shows, in a date that needs one."""
    first, second, _ = map(int, _parts(day))
    return "month-first" if second > 12 else "day-first" if first > 12 else None


def is_ambiguous(day: str) -> bool:
    """Whether a date that proves no order needs the user's word. Dots mean day first."""
    first, second, _ = map(int, _parts(day))
    return first != second and "." not in day


def seconds_of_day(half: Any, *numbers: Any) -> Any:
    """For one time or for arrays. `half` is a, p or empty, and `numbers` are CLOCK_NUMBERS."""
    hour, minute, second, zone_hour, zone_minute = numbers
    hour = np.where(half != "", hour % 12 + 12 * (half == "p"), hour)
    zone = 3600 * zone_hour + 60 * np.copysign(zone_minute, zone_hour)
    is_valid = (minute < 60) & (second < 61)
    return np.where(is_valid, 3600 * hour + 60 * minute + second - zone, np.nan)


def midnights_in(steps: Any) -> Any:
    """The days to add after each step between times of day that have no date."""
    return np.ceil(steps / -DAY - 0.5).clip(0)


def _parts(day: str) -> tuple[str, ...]:
    match = re.fullmatch(_DATE, day)
    assert match, day
    return match.groups()
