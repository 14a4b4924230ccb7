"""The pattern table: one response a row, with or without what caused it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from enose_daemon.files.columns import Column, column_for, common_unit, with_role
from enose_daemon.files.formats.opening import open_table
from enose_daemon.files.labels import label_key
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.times import TimeColumn
from enose_daemon.files.meaning.truth import read_ages, read_groups, read_truth
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.table import Rows, refuse
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_drivers.text.roles import Role
from enose_drivers.text.units import PPM_IN

_ROLES: tuple[Role, ...] = (
    "channel", "amount", "label", "analyte", "concentration", "unit", "id", "group", "age",
)  # fmt: skip
_LEAST_SAMPLES = 50
_LEAST_IN_A_SERIES = 100
_MOST_REPEATS = 12
_ROUGHEST_SERIES = 0.4  # the variance of a channel's steps over its own; unordered rows give 2
_SMOOTH = 0.1  # of a channel's range, the most that it usually moves from one sample to the next

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PatternTable:
    path: Path
    columns: Sequence[Column]
    responses: Floats  # rows x channels; NaN is a dead channel, and an infinity is off scale
    analytes: tuple[Analyte, ...]  # none, if the table does not say what was in the air
    amounts: Floats  # rows x analytes; NaN is not known
    lines: Ints
    ids: list[str] | None
    groups: list[str] | None
    ages: Floats | None
    times: Floats | None = None  # in seconds, if every row has a time that can be read

    def __len__(self) -> int:
        return len(self.responses)

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(column.name for column in with_role(self.columns, "channel"))

    @property
    def types(self) -> tuple[str | None, ...]:
        """Each channel's sensor type, where the user gave one."""
        return tuple(column.type for column in with_role(self.columns, "channel"))

    @property
    def unit(self) -> str | None:
        """None for ratios: those in per cent or ppm have been made plain fractions."""
        return common_unit([c for c in with_role(self.columns, "channel") if c.unit not in PPM_IN])

    @property
    def is_time_series(self) -> bool:
        """Whether the rows are many and evenly timed, and each is much like the one before."""
        if self.times is None or self.ids or len(self) < _LEAST_IN_A_SERIES:
            return False
        if any(column.why == "step" for column in self.columns):
            return True
        steps, values = np.diff(self.times), np.ma.masked_invalid(self.responses)
        is_even = np.mean(np.isclose(steps, np.median(steps), rtol=0.2)) > 0.8
        roughness = np.ma.diff(values, axis=0).var(axis=0) / values.var(axis=0)
        # A table that is sorted by gas and amount is smooth too, but has a few repeats of each.
        repeats = np.diff(np.flatnonzero(np.diff(self.amounts, axis=0).any(axis=1)))
        has_repeats = len(repeats) > 0 and 1 < np.median(repeats) <= _MOST_REPEATS
        return bool(is_even and not has_repeats and np.ma.median(roughness) < _ROUGHEST_SERIES)

    def patterns(self, model: Model) -> list[Pattern]:
        columns = model.columns_in(self.channels, self.unit, self.path)
        return patterns_of(self.responses[:, columns])

    def amounts_of(self, analytes: Sequence[Analyte]) -> Floats:
        """A column for each of `analytes`, with 0 for those that the table does not mention."""
        places = {label_key(analyte.name): place for place, analyte in enumerate(self.analytes)}
        padded = np.column_stack([self.amounts, np.zeros(len(self))])
        return padded[:, [places.get(label_key(analyte.name), -1) for analyte in analytes]]

    def require_truth(self) -> Self:
        if not self.analytes:
            refuse(
                f"{self.path}: does not say what was in the air. A pattern table needs columns "
                "such as 'ammonia [ppm]', or 'label' (or --role NAME=label). "
                "A recording needs --exposures LOG or --file-names PATTERN"
            )
        for row, place in np.argwhere(np.isnan(self.amounts))[:1]:
            what = self.analytes[place].name if with_role(self.columns, "amount") else "any gas"
            refuse(
                f"{self.path}, line {self.lines[row]}: does not say whether there was {what}. "
                "Fill it in, or delete the row"
            )
        if self.ages is not None and np.isnan(self.ages).any():
            refuse(f"{self.path}, line {self.lines[np.isnan(self.ages).argmax()]}: has no age")
        return self

    def examples(self) -> Examples:
        self.require_truth()
        return Examples(
            channels=self.channels,
            analytes=with_ranges(self.analytes, self.amounts),
            responses=np.where(np.isinf(self.responses), np.nan, self.responses),
            amounts=self.amounts,
            groups=number_groups([self]),
            ages=self.ages,
            times=self.times,
        )


def read_pattern_table(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> PatternTable:
    table = open_table(Path(path), options)
    columns = assign_roles(table, _ROLES)
    channels = with_role(columns, "channel")
    rows = table.all_rows(channels)
    scales = [PPM_IN[c.unit] / 1e6 if c.unit in PPM_IN else 1.0 for c in channels]
    responses = rows.measurements(channels) * scales
    ids = rows.texts(column) if (column := column_for(columns, "id")) else None
    groups, ages = read_groups(rows, columns), read_ages(rows, columns)
    analytes, amounts = read_truth(rows, columns)
    if not analytes and any(c.why == "time" for c in columns) and _is_smooth(responses):
        log.warning(
            "%s: looks like a recording, but each row is taken here as one exposure's response. "
            "`enose analyze` finds the responses in a recording",
            table.path,
        )
    times = _times(rows, columns)
    return PatternTable(
        table.path, columns, responses, analytes, amounts, rows.lines, ids, groups, ages, times
    )


def number_groups(tables: Sequence[PatternTable]) -> Ints:
    """A number for each row of these tables. A row with no group is one by itself."""
    groups = [
        label_key(group) or (number, row)
        for number, table in enumerate(tables)
        for row, group in enumerate(table.groups or [""] * len(table))
    ]
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return np.array([numbers[group] for group in groups])


def patterns_of(responses: Floats) -> list[Pattern]:
    finite = np.where(np.isinf(responses), np.nan, responses)
    rows = zip(finite, responses, strict=True)
    return [Pattern(response=row, off_scale=bool(np.isinf(raw).any())) for row, raw in rows]


def with_ranges(analytes: Sequence[Analyte], amounts: Floats) -> tuple[Analyte, ...]:
    """Each measured analyte, with the least and the most of it in these rows as its range."""
    ranged = []
    for analyte, column in zip(analytes, amounts.T, strict=True):
        if analyte.unit and len(present := column[column > 0]):
            ends = {"low": float(present.min()), "high": float(present.max())}
            analyte = analyte.model_copy(update=ends)
        ranged.append(analyte)
    return tuple(ranged)


def _times(rows: Rows, columns: Sequence[Column]) -> Floats | None:
    """A table needs no times, so those that cannot be read are no error."""
    time, date = (next((c for c in columns if c.why == role), None) for role in ("time", "date"))
    if (clock := time or date) is None:
        return None
    try:
        times = TimeColumn(rows.table, clock, date if time else None).seconds(rows)
    except InputError:
        return None
    return times if np.isfinite(times).all() else None


def _is_smooth(values: Floats) -> bool:
    values = np.nan_to_num(values, posinf=0, neginf=0)
    if len(values) < _LEAST_SAMPLES:
        return False
    moves = np.quantile(np.abs(np.diff(values, axis=0)), 0.9, axis=0)
    return bool(np.mean(moves < _SMOOTH * np.ptp(values, axis=0)) > 0.5)
