"""A board's lines as rows of numbers, each in the order of the config's columns."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from enose_drivers.block import Stage
from enose_drivers.contract import DeviceError
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.text import clocks
from enose_drivers.text.cells import clean_text, parse_quantity
from enose_drivers.text.lines import (
    Pairs,
    is_message,
    name_key,
    named_values,
    only_mentions,
    split_stamp,
    unwrapped,
)
from enose_drivers.text.roles import climate_role, instrument_role, keyword_role, mentions_time
from enose_drivers.text.samples import SampleAssembler
from enose_drivers.text.units import (
    DAY,
    SECONDS_IN,
    in_celsius,
    is_fahrenheit,
    split_quantity,
    split_unit,
    standard_unit,
)

Row = list[float]
# How a board lays out a sample: by name (None), or by place with these labels before the values.
Form = tuple[str, ...] | None

_STAGES = frozenset(map(float, Stage))
_SAMPLES_THAT_CHANGE_THE_FORM = 3
_LATEST_TIME = 1e18
_PLAIN_NUMBER = re.compile(r"-?\d{1,12}(\.\d+)?")


class RowReader:
    """Times are in seconds, temperatures in Celsius, and a sensor is its place in `sensors`."""

    def __init__(self, settings: LinesSettings) -> None:
        self._settings, self._roles = settings, settings.roles
        self._separator = None if settings.separator == " " else settings.separator
        self._decimal = "." if settings.separator == "," else None
        self._used = [place for place, role in enumerate(self._roles) if role != "ignore"]
        self.roles = [self._roles[place] for place in self._used]  # of the numbers in a row
        self._places = {name_key(settings.columns[place]): place for place in self._used}
        self._time = self.roles.index("time") if "time" in self.roles else None
        self._units = {place: standard_unit(settings.unit or "") for place in self._used}
        self._samples = SampleAssembler[float](list(map(str, self._used)))
        self._places_of = lru_cache(maxsize=64)(self._find_places)
        self._aliases: dict[int, str] = {}  # the board's own name for the time or a climate
        in_fahrenheit = any(is_fahrenheit(name) and climate_role(name) for name in settings.columns)
        self._may_be_plain = not (settings.line_patterns or settings.sensors or in_fahrenheit)
        self._form: Form = None
        self._others = _SAMPLES_THAT_CHANGE_THE_FORM  # the latest samples in another form
        self._last_labels: tuple[str, ...] = ()
        self._date_order = settings.dates
        self._last_time_of_day = math.nan
        self.remedy = ""  # for the latest line that could not be read

    def read(self, line: str) -> list[Row]:
        """The rows that the line completes. Raises ValueError if it is no part of a sample."""
        if self._may_be_plain:
            try:
                cells = self._fitted(line.split(self._separator))
                row = [float(cells[place]) for place in self._used]
            except ValueError:
                pass
            else:
                if self._time is not None:
                    row[self._time] *= SECONDS_IN[self._settings.time_unit]
                return self._accepted([row], ())
        stamp, text = split_stamp(line.strip(" \0"))
        if pairs := named_values(text, self._settings.line_patterns):
            return self._read_named(stamp, pairs)
        if self._settings.line_patterns:
            raise self._unreadable("That line fits none of `line_patterns`")
        cells = unwrapped(text).split(self._separator)
        if stamp and self._time is not None and len(cells) == len(self._roles) - 1:
            cells.insert(self._used[self._time], stamp)
        self._check_header(cells)
        pairs = [(named_values(cell.strip()) or [("", cell)])[-1] for cell in self._fitted(cells)]
        return self._read_placed(pairs)

    def _read_named(self, stamp: str, pairs: Pairs) -> list[Row]:
        labels = tuple(label for label, _ in pairs)
        places = self._places_of(labels)
        has_channel = any(place is not None and self._roles[place] == "channel" for place in places)
        if not has_channel and len(pairs) == len(self._roles) and self._may_be_placed(labels):
            return self._read_placed(pairs)
        self._last_labels = labels
        named = [
            (place, pair) for place, pair in zip(places, pairs, strict=True) if place is not None
        ]
        values = {str(place): self._number(place, *pair) for place, pair in named}
        if not values or len(values) < len(named):
            raise self._unnamed(labels)
        if (
            stamp
            and self._time is not None
            and not self._samples.holds(key := str(self._used[self._time]))
        ):
            values.setdefault(key, self._seconds(stamp))
        samples = self._samples.add(values)
        rows = [
            [sample.get(str(place), math.nan) for place in self._used]
            for sample in samples
            if any(self._roles[int(place)] == "channel" for place in sample)
        ]
        if samples and not rows:
            raise self._unnamed(labels)
        return self._accepted(rows, None) if rows else []

    def _may_be_placed(self, labels: tuple[str, ...]) -> bool:
        """A config may call a board's values by other names, if each sample is one such line."""
        return labels in (self._form, self._last_labels)

    def _read_placed(self, pairs: Pairs) -> list[Row]:
        labels = tuple(pairs[place][0] for place in self._used)
        if all(labels) and len(labels) == len(pairs):
            self._last_labels = labels
        everything = tuple(label for label, _ in pairs)
        for place, named in enumerate(self._places_of(everything)):
            is_other = self._roles[place] == "channel" and _role_of(everything[place])
            if named != place and (named is not None or is_other):
                raise self._unnamed(everything)
        if only_mentions(list(map(name_key, everything)), self._places):
            raise self._unnamed(everything)
        if is_message([text for _, text in pairs]) and len(self._used) == len(pairs):
            raise self._unreadable("That line holds no number, or needs a pattern")
        row = [self._number(place, *pairs[place]) for place in self._used]
        return self._accepted([row], everything if any(everything) else ())

    def _find_places(self, labels: tuple[str, ...]) -> list[int | None]:
        """The column that each label names, by its name or by its role."""
        keys = list(map(name_key, labels))
        if only_mentions(keys, self._places):
            return [None] * len(labels)
        places = [self._places.get(key) for key in keys]
        for place, label in zip(places, labels, strict=True):
            if place is not None and self._aliases.get(place, label) != label:
                self._places_of.cache_clear()  # the column's own name beats a name like it
            if place is not None and self._roles[place] != "channel":
                self._aliases[place] = label
        for index, label in enumerate(labels):
            role = _role_of(label) if places[index] is None else "ignore"
            if role is None and label and len(labels) == len(self._roles):
                role = self._roles[index]
            if role not in ("channel", "ignore") and role in self._roles:
                place = self._roles.index(role)
                if place not in places and self._aliases.setdefault(place, label) == label:
                    places[index] = place
        return places

    def _fitted(self, cells: list[str]) -> list[str]:
        count = len(self._roles)
        if len(cells) != count and (len(cells) != count + 1 or cells[-1].strip()):
            raise self._unreadable(
                f"That line has {len(cells)} cells, and `columns` lists {count}. "
                'Check them and `separator`; "-" skips a cell of text'
            )
        return cells[:count]

    def _check_header(self, cells: Sequence[str]) -> None:
        places = [self._places.get(name_key(cell)) for cell in cells]
        channels = {place for place in self._used if self._roles[place] == "channel"}
        if (
            channels <= set(places)
            and len(cells) == len(self._roles)
            and any(places[place] != place for place in channels)
        ):
            raise DeviceError(
                f"the board's header has {', '.join(map(clean_text, cells))}. "
                "List `columns` in that order"
            )

    def _accepted(self, rows: list[Row], form: Form) -> list[Row]:
        """A line in another form than the samples before it is a message, unless it recurs."""
        for row in rows:
            if self._time is not None and not abs(row[self._time]) < _LATEST_TIME:
                raise self._unreadable("That sample has no time")
            if "stage" in self.roles and row[self.roles.index("stage")] not in _STAGES:
                raise self._unreadable("A stage is 0, 1 or 2")
        if form != self._form:
            self._others += 1
            if self._others < _SAMPLES_THAT_CHANGE_THE_FORM:
                raise self._unreadable("The board's lines keep changing their form")
        self._form, self._others = form, 0
        return rows

    def _number(self, place: int, label: str, text: str) -> float:
        role = self._roles[place]
        if role in ("channel", "time") and _PLAIN_NUMBER.fullmatch(text):
            return float(text) * (SECONDS_IN[self._settings.time_unit] if role == "time" else 1)
        if role == "time":
            return self._seconds(text)
        if role == "sensor":
            sensors = [sensor.casefold() for sensor in self._settings.sensors]
            key = text.strip().casefold()
            return sensors.index(key) if key in sensors else math.nan
        number, written = split_quantity(text)
        unit = standard_unit(written) or split_unit(label)[1]
        if role == "channel":
            self._units[place] = self._units[place] or unit
            value = parse_quantity(
                f"{number} {unit}" if written else text, self._units[place], self._decimal
            )
        else:
            value = parse_quantity(number, None, self._decimal)
        if value is None:
            expected = f" in {self._units[place]}" if role == "channel" and written else ""
            raise self._unreadable(f"{text.strip()!r:.40} is not a number{expected}")
        scale = unit or label or self._settings.columns[place]
        return float(in_celsius(np.array(value), scale)) if role == "temperature" else value

    def _seconds(self, text: str) -> float:
        parts = clocks.timestamp_parts(text.strip())
        if parts is None:
            has_unit = split_quantity(text)[1]
            value = parse_quantity(text, "s", self._decimal)
            factor = 1.0 if has_unit else SECONDS_IN[self._settings.time_unit]
            return math.nan if value is None else value * factor
        numbers = (float(parts[key].replace(",", ".") or 0) for key in clocks.CLOCK_NUMBERS)
        seconds = float(clocks.seconds_of_day(parts["half"].lower(), *numbers))
        if day := parts["date"]:
            if clocks.needs_order(day):
                self._date_order = self._date_order or clocks.proved_order(day)
                if not self._date_order and clocks.is_ambiguous(day):
                    raise self._unreadable('Set `dates` to "day-first" or "month-first"')
            return seconds + DAY * clocks.days_since_1970(day, self._date_order)
        seconds += DAY * np.nan_to_num(
            clocks.midnights_in(np.array(seconds - self._last_time_of_day))
        )
        self._last_time_of_day = seconds
        return seconds

    def _unnamed(self, labels: Sequence[str]) -> ValueError:
        names = ", ".join(filter(None, labels))
        return self._unreadable(f"That line names {names:.200}. Give `columns` the board's names")

    def _unreadable(self, remedy: str) -> ValueError:
        self.remedy = remedy
        return ValueError(remedy)


def _role_of(label: str) -> str | None:
    """What a label is, if it is plainly no gas channel."""
    name, unit = split_unit(label)
    if name == "T":
        return "temperature"
    role = keyword_role(name)
    if role in ("time", "stage", "sensor", "step"):
        return role
    return "time" if mentions_time(name) else instrument_role(name, unit)
