"""The range of time that a report covers, and how its tables say from when to when."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from htpy import Node

from enose_daemon.analysis.survey import Spell
from enose_daemon.types.errors import InputError
from enose_daemon.views.quantities import date_of, duration
from enose_daemon.views.report.html import marked, moment, note, table, unbroken

SPAN_HEADER = ("From", "To", "Lasted")


@dataclass(frozen=True)
class TimeRange:
    start: float = -math.inf
    end: float = math.inf

    @classmethod
    def parse(cls, start: str | None, end: str | None) -> "TimeRange":
        """From the values of --from and --to. Raises InputError."""
        first = cls.start if start is None else _parse_time(start, "--from")
        last = cls.end if end is None else _parse_time(end, "--to")
        if not first < last:
            raise InputError("--from must be before --to")
        return cls(first, last)

    def meets(self, start: float, end: float | None) -> bool:
        """With no `end`, the span is still going on."""
        return start <= self.end and (end is None or end >= self.start)


def _parse_time(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        pass
    try:
        when = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{option}: {text!r:.60} is not a time. Write seconds on the recording's clock, "
            'or a date such as "2026-03-14 09:30", which is UTC unless it has an offset'
        ) from None
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def span_cells(start: float, end: float | None, last: float, is_late: bool = False) -> list[Node]:
    """The cells under `SPAN_HEADER`. A span with no `end` was still going on at `last`."""
    if end is None:
        return [moment(start), marked("urgent", "not ended"), _lasted(last - start, "at least ")]
    day, _, time_of_day = (date_of(end) or "").partition(" ")
    is_same_day = day and (date_of(start) or "").startswith(day)
    until = ["by " * is_late, time_of_day if is_same_day else moment(end)]
    return [moment(start), until, _lasted(end - start, "at most " * is_late)]


def spells_table(spells: Sequence[Spell], wanted: TimeRange, last: float) -> Node:
    rows = [
        [*span_cells(spell.start, spell.end, last), "; ".join(spell.reasons)]
        for spell in spells
        if wanted.meets(spell.start, spell.end)
    ]
    told = note("The air in these times is not known.") if rows else None
    return [told, table([*SPAN_HEADER, "Why"], rows, "None.")]


def _lasted(seconds: float, bound: str) -> Node:
    if seconds < 0:
        return "not known: the clock went back"
    return [bound, unbroken("under 1 s" if seconds < 0.5 and not bound else duration(seconds))]
