"""A table with a row for each sensor or heater step, turned into one with a row for each sample."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column, column_for, with_role
from enose_daemon.files.meaning.guessing import head_numbers
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.times import Clock
from enose_daemon.files.options import ReadOptions, names_column
from enose_daemon.files.table import Damage, Rows, Table, check_width, refuse
from enose_daemon.types.data import Floats, Ints
from enose_drivers.names import channel_name
from enose_drivers.text.cells import clean_text
from enose_drivers.text.failed_reads import possible_climate
from enose_drivers.text.roles import Role, keyword_role
from enose_drivers.text.samples import CycleAssembler, cycle_mean
from enose_drivers.text.units import in_celsius, standard_unit

_CLIMATE: tuple[Role, ...] = ("temperature", "humidity")
_CARRIED: tuple[Role, ...] = (
    "stage",
    "label",
    "analyte",
    "concentration",
    "amount",
    "group",
    "age",
)
_ROLES: tuple[Role, ...] = (
    "channel",
    "time",
    "date",
    "sensor",
    "step",
    "unit",
    *_CLIMATE,
    *_CARRIED,
)
# Names that may mean something else, and count only if the column's values fit.
_MAYBE_SENSOR = re.compile(
    r"_?(sensor|channel|field|variable|parameter|metric|topic|device|node)", re.I
)
_MOST_SENSOR_NUMBER = 64  # above it, a column named `sensor` holds readings
_MOST_JUDGED = 8  # of the channels
_HEAD_ROWS = 200
_VALUES_AT_A_TIME = 2**18

log = logging.getLogger(__name__)


class PivotedTable(Table):
    """It is held in memory."""

    def __init__(
        self,
        source: Table,
        options: ReadOptions,
        columns: Sequence[tuple[Column, pl.Series]],
        lines: Ints,
    ) -> None:
        self.path, self.title, self.decimal = source.path, source.title, source.decimal
        self.options, self._lines = options, lines
        self._frame = pl.DataFrame({str(place): cells for place, (_, cells) in enumerate(columns)})
        heads = (cells.head(_HEAD_ROWS).cast(pl.String).fill_null("") for _, cells in columns)
        self.columns = [
            Column(place, column.name, column.unit, tuple(head), suffix=column.suffix)
            for place, ((column, _), head) in enumerate(zip(columns, heads, strict=True))
        ]

    def rows(
        self, numeric: Sequence[Column], damage: Damage, short_rows: bool = False
    ) -> Iterator[Rows]:
        count, total = 1 + _VALUES_AT_A_TIME // len(self.columns), len(self._lines)
        for start in range(0, total, count):
            part = slice(start, start + count)
            yield Rows(
                self, self._frame[part], self._lines[part], min(1, part.stop / total), damage
            )


class LongForm(NamedTuple):
    """The columns of a table whose rows take turns among sensors or heater steps."""

    columns: list[Column]
    sensors: list[Column]  # which together name the sensor of a row
    step: Column | None
    values: list[Column]


def with_a_row_for_each_sample(table: Table) -> Table:
    """The table itself, unless it has a row for each sensor or heater step."""
    form = find_long_form(table)
    return (form and _Pivot(table, form).pivoted(_options_before_and_after(table)[1])) or table


def find_long_form(table: Table) -> LongForm | None:
    is_told = not {"sensor", "step"}.isdisjoint(table.options.roles.values())
    if not is_told and not any(_names_steps(c) or _names_sensors(table, c) for c in table.columns):
        return None
    columns = assign_roles(table, _ROLES, _options_before_and_after(table)[0])
    untold = [column for column in columns if column.why != "--role"]
    sensors = [
        c for c in columns if c.role == "sensor" or (c in untold and _names_sensors(table, c))
    ]
    values = [column for column in with_role(columns, "channel") if column not in sensors]
    stacked = [
        column for column in values if column.name.strip("_").casefold() in ("value", "state")
    ]
    sensors = _telling_columns(table, sensors) or (sensors[:1] if stacked else [])
    steps = [column for column in with_role(columns, "step") if column not in untold]
    steps += [column for column in untold if _names_steps(column) and _cycles(column, sensors)]
    if not values or not (sensors or steps):
        return None
    form = LongForm(columns, sensors, steps[0] if steps else None, stacked or values)
    refuse_sensors_in_turn(table, columns, form)
    return form


class _Pivot:
    def __init__(self, table: Table, form: LongForm) -> None:
        self._table, self._columns, self._values = table, form.columns, form.values
        self._has_steps = form.step is not None
        self._is_told = any(column.why == "--role" for column in form.sensors)
        self._clock = Clock(table, form.columns)
        climate = [column for column in form.columns if column.role in _CLIMATE]
        numeric = [*form.values, *climate, *self._clock.numeric]
        self._rows = rows = table.all_rows(numeric, damage=Damage(tolerated=True))
        self._own_times = self._clock.seconds(rows, 0, np.nan)
        self._times = self._own_times + self._calendar_offset()
        names = [_cleaned(rows, column) for column in form.sensors]
        names = names or [pl.repeat("", len(rows), eager=True)]
        self._sensors = pl.select(pl.concat_str(names, separator=".")).to_series()
        self._steps = rows.numbers([form.step])[:, 0] if form.step else np.zeros(len(rows))

    def pivoted(self, options: ReadOptions) -> Table | None:
        """None if the sensors do not take turns, as where one was replaced by another."""
        frame = pl.DataFrame({"sensor": self._sensors, "step": self._steps, "time": self._times})
        frame = frame.with_row_index("row").filter(
            pl.col("time").is_finite() & pl.col("step").is_finite()
        )
        if self._sensors.n_unique() > 1 and not _takes_turns(frame["sensor"]):
            repeat = pl.int_range(pl.len()).over("sensor", "time")
            frame = frame.sort("time", repeat, maintain_order=True)
            if not self._has_steps and not self._is_told and not _takes_turns(frame["sensor"]):
                return None
            self._check_times_differ(frame)
        steps = _steps_of_sensors(frame)
        check_width(self._table.path, len(self._values) * sum(map(len, steps.values())))
        assembler = CycleAssembler[int](steps)
        readings = (
            frame.filter(pl.col("sensor").is_in(list(steps)))
            .select("sensor", "step", "row")
            .iter_rows()
        )
        samples = [
            sample for reading in readings for sample in assembler.add(*reading)
        ] + assembler.finish()
        if not samples:
            refuse(f"{self._table.path}: holds no whole heater cycle")
        # For each sensor, the row that has each step of each sample. -1 is none.
        rows = {
            sensor: np.array([sample.get(sensor, [-1] * len(steps[sensor])) for sample in samples])
            for sensor in sorted(steps, key=lambda name: name.zfill(9) if name.isdigit() else "~")
        }
        firsts = np.array([next(iter(sample.values()))[-1] for sample in samples])
        return self._table_of(rows, steps, firsts, options)

    def _table_of(
        self,
        rows: dict[str, Ints],
        steps: dict[str, list[float]],
        firsts: Ints,
        options: ReadOptions,
    ) -> Table:
        channels = list(self._channels(rows, steps))
        every = np.hstack(list(rows.values()))
        others = [(Column(0, "time", "s", role="time"), pl.Series(self._times[firsts]))]
        for column in self._columns:
            if column.role in _CLIMATE:
                values = self._rows.numbers([column])[:, 0]
                if column.role == "temperature":
                    values = in_celsius(values, column.unit or column.name)
                means = cycle_mean(np.append(possible_climate(values, column.role), np.nan)[every])
                others.append((Column(0, column.role, role=column.role), pl.Series(means)))
            elif column.role in _CARRIED:
                others.append((column, self._rows.series(column).gather(firsts)))
        self._rows.damage.check(len(self._rows))
        notes = [*self._clock.notes, *self._rows.damage.notes(self._table.path)]
        if (unused := len(self._rows) - np.count_nonzero(every >= 0)) > 2 * every.shape[1]:
            notes.append(f"{unused:,} rows are in no whole sample or cycle, and were left out")
        for note in notes:
            log.warning("%s: %s", self._table.path, note)
        told = {column.name: column.role for column, _ in others if column.why == "--role"}
        options = options.model_copy(update={"roles": told | options.roles})
        return PivotedTable(
            self._table, options, [others[0], *channels, *others[1:]], self._rows.lines[firsts]
        )

    def _channels(
        self, rows: dict[str, Ints], steps: dict[str, list[float]]
    ) -> Iterator[tuple[Column, pl.Series]]:
        values = np.vstack([self._rows.numbers(self._values), [np.nan] * len(self._values)])
        for column in self._columns:
            if re.fullmatch("error.?code", column.name, re.IGNORECASE):
                values[:-1][self._rows.numbers([column])[:, 0] != 0] = np.nan
        units = column_for(self._columns, "unit")
        profiles = self._profiles(rows) if self._has_steps else {}
        for sensor, table in rows.items():
            written = units and self._rows.series(units)[int(table.max())]
            for place, value in enumerate(self._values):
                parts = [profiles.get(sensor), value.name if len(self._values) > 1 else None]
                for step, cells in zip(steps[sensor], values[table, place].T, strict=True):
                    name = channel_name(
                        sensor if len(rows) > 1 or not self._has_steps else "",
                        ".".join(filter(None, parts)),
                        step if self._has_steps else None,
                    )
                    yield (
                        Column(0, name, value.unit or standard_unit(written or "")),
                        pl.Series(cells),
                    )

    def _profiles(self, rows: dict[str, Ints]) -> dict[str, str]:
        """Each sensor's heater profile, if they differ. Timing tells those with no name."""
        profiles = {sensor: self._table.heater_profiles.get(sensor, "") for sensor in rows}
        known: list[Floats] = []
        for sensor, table in rows.items():
            if not profiles[sensor] and (is_whole := table[:, 0] >= 0).any():
                lengths = np.median(np.diff(self._times[table[is_whole]]), axis=0)
                alike = (
                    len(k) == len(lengths) and np.allclose(k, lengths, 0.2, 0.03 * k.sum())
                    for k in [*known, lengths]
                )
                number = list(alike).index(True)
                known += [lengths] * (number == len(known))
                profiles[sensor] = f"profile{number + 1}"
        return profiles if len(set(profiles.values()) - {""}) > 1 else {}

    def _calendar_offset(self) -> float:
        """A kit's uptime is the finer clock, and its real-time clock tells the day."""
        clocks = [
            c for c in self._columns if re.fullmatch("real.?time.?clock", c.name, re.IGNORECASE)
        ]
        if not clocks or clocks[0].holds_timestamps:
            return 0.0
        offsets = self._rows.numbers(clocks[:1])[:, 0] - self._own_times
        return float(np.round(np.median(offsets[offsets > 1e9]))) if np.any(offsets > 1e9) else 0.0

    def _check_times_differ(self, frame: pl.DataFrame) -> None:
        """A sensor that covers the same times twice is two, which some other column tells apart."""
        goes_back = pl.col("row").cast(pl.Int64).diff().over("sensor") < 0
        if (frame.select(goes_back.mean()).item() or 0) > 0.25:
            refuse(
                f"{self._table.path}: has several series under one sensor's name. "
                "Give --role COLUMN=sensor for each column that tells them apart"
            )


def _options_before_and_after(table: Table) -> tuple[ReadOptions, ReadOptions]:
    """The settings that name the file's own columns, and those that name the pivoted ones."""
    options = table.options
    has_header = any(column.name for column in table.columns)

    def is_before(pattern: str) -> bool:
        is_guessed_name = not has_header and re.fullmatch(r"time|ch\d+", pattern) is not None
        return is_guessed_name or any(names_column(pattern, c.name, c.place) for c in table.columns)

    def part(before: bool) -> dict[str, object]:
        return {
            "roles": {k: v for k, v in options.roles.items() if is_before(k) == before},
            "units": {
                k: v for k, v in options.units.items() if (is_before(k) and "*" not in k) == before
            },
            "channels": tuple(
                k for k in options.channels if (is_before(k) and "*" not in k) == before
            ),
        }

    return (
        options.model_copy(update=part(True) | {"types": {}, "model_channels": ()}),
        options.model_copy(update=part(False)),
    )


def _names_steps(column: Column) -> bool:
    return keyword_role(column.name) == "step" or column.name.casefold() == "step"


def _names_sensors(table: Table, column: Column) -> bool:
    if column.name.casefold() in map(str.casefold, table.options.model_channels):
        return False
    if keyword_role(column.name) == "sensor":
        return True
    cells = [cell.strip() for cell in column.head]
    most = _MOST_SENSOR_NUMBER if column.name.casefold() == "sensor" else np.inf
    is_numbered = all(cell.isdecimal() and float(cell) < most for cell in cells)
    is_numbered &= len(cells) > 2 and _is_periodic(cells)
    return bool(_MAYBE_SENSOR.fullmatch(column.name)) and (column.holds_text or is_numbered)


def _telling_columns(table: Table, columns: list[Column]) -> list[Column]:
    """Those that tell more sensors apart than the ones before them do."""
    names = [str(column.place) for column in columns]
    parts = (
        [rows.frame[names].unique() for rows in table.rows([], Damage(tolerated=True))]
        if names
        else []
    )
    frame = pl.concat(parts).drop_nulls() if parts else pl.DataFrame(schema=names)
    counts = [1, *(frame[names[: n + 1]].n_unique() for n in range(len(names)))]
    return [column for n, column in enumerate(columns) if counts[n + 1] > counts[n]]


def _cycles(step: Column, sensors: Sequence[Column]) -> bool:
    """Whether each sensor's step counts up from row to row, and starts again."""
    frame = pl.DataFrame(
        {
            "step": pl.Series(step.head, dtype=pl.String)
            .str.strip_chars()
            .cast(pl.Float64, strict=False)
        }
    )
    keys = [pl.Series(str(c.place), c.head) for c in sensors if len(c.head) == len(step.head)]
    change = pl.col("step").diff().over(keys) if keys else pl.col("step").diff()
    changes = frame.select(change).to_series().drop_nulls().to_numpy()
    return bool(np.any(changes < 0) and np.sum(changes == 1) > 0.4 * len(changes))


def _steps_of_sensors(frame: pl.DataFrame) -> dict[str, list[float]]:
    """In the order of a sample, which begins after the longest wait. A garbled step is no step."""
    frame = frame.filter(pl.col("sensor") != "") if frame["sensor"].n_unique() > 1 else frame
    waits = (
        frame.with_columns(wait=pl.col("time").diff())
        .group_by("sensor", maintain_order=True)
        .agg(pl.col("wait").median().fill_null(np.inf), pl.len())
    )
    waits = waits.filter((pl.col("len") > 2) | (pl.col("len").max() < 50))
    sensors = waits["sensor"].to_list()
    first = waits["wait"].arg_max() or 0
    counts = (
        frame.group_by("sensor", "step")
        .len()
        .filter(pl.col("len") > pl.col("len").max().over("sensor") / 5)
    )
    steps = dict(counts.group_by("sensor").agg(pl.col("step").sort()).iter_rows())
    return {sensor: steps[sensor] for sensor in sensors[first:] + sensors[:first]}


def _takes_turns(sensors: pl.Series) -> bool:
    return sensors.rle().len() > 0.3 * len(sensors)


def _is_periodic(cells: Sequence[str]) -> bool:
    """Whether a few values take turns, each nearly always followed by the same other."""
    following = dict(pairwise(cells))
    regular = sum(a != b == following[a] for a, b in pairwise(cells))
    return 3 * len(following) <= len(cells) and regular > 0.8 * (len(cells) - 1)


def refuse_sensors_in_turn(
    table: Table, columns: Sequence[Column], form: LongForm | None = None
) -> None:
    """A column that is left out, and whose values take turns, may tell what each row is of."""
    channels = with_role(columns, "channel")
    keys = [column.place for column in (*form.sensors, form.step) if column] if form else []
    for column in with_role(columns, "ignore"):
        if column.why == "--role" or column.place in keys or not _is_periodic(column.head):
            continue
        period = len(set(column.head))
        if form:
            is_key = not form.sensors and form.step and period < len(set(form.step.head))
        else:
            is_key = (column.why == "text" and len(channels) == 1) or all(
                _repeats_every(period, head_numbers(table, each))
                for each in channels[:_MOST_JUDGED]
            )
        if is_key:
            refuse(
                f"{table.path}: {column} may tell the sensor or the heater step of each row. Give "
                f"--role '{column}=sensor' or '{column}=step' if so, or '{column}=ignore' if not"
            )


def _repeats_every(period: int, values: Floats) -> bool:
    """Whether values are far more like those a period before than like their neighbours."""
    if len(values) <= period:
        return False
    return bool(
        np.abs(np.diff(values)).mean() > 3 * np.abs(values[period:] - values[:-period]).mean()
    )


def _cleaned(rows: Rows, column: Column) -> pl.Series:
    cells = rows.series(column).cast(pl.String).fill_null("")
    return cells.replace({cell: clean_text(cell).removesuffix(".0") for cell in cells.unique()})
