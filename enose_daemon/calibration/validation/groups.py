"""Which examples are not independent of each other, and so are held out together."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from enose_daemon.calibration.validation.folds import forward_folds
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.examples import DATED, Examples
from enose_daemon.types.sniff import BASELINE

DAY = 86_400.0
NIGHT = 6 * 3600.0  # a pause that parts two days' work, wherever midnight falls
MOST_STRETCHES = 5
# Successive like rows are a time series if their squared distance is under this share of that
# between any two, and lower than chance explains by so many standard errors.
SERIAL_RATIO = 0.7
SERIAL_ERRORS = 3.0


class Grouping(StrEnum):
    """What is held out whole."""

    GROUP = "group"
    DAY = "day"
    RUN = "file"
    STRETCH = "stretch of neighbouring rows"
    EXAMPLE = "example"


class Grouped(NamedTuple):
    examples: Examples
    grouping: Grouping
    # The analytes whose examples all come from one group, day, file or stretch of their own.
    confounded: Bools
    confounder: Grouping


def independent_groups(examples: Examples) -> Grouped:
    """The user's groups if there are any, or else days, files or stretches of a time series.

    Days and files are held out only for the analytes that occur in more than one of them.
    """
    nothing = np.zeros(len(examples.analytes), dtype=bool)
    if examples.kind == "tracking":  # its rows come in stretches already
        alone = nothing if examples.runs is None else _in_one(examples, examples.runs)
        return Grouped(examples, Grouping.STRETCH, alone, Grouping.RUN)
    if _has_given_groups(examples):
        return Grouped(examples, Grouping.GROUP, _in_one(examples, examples.groups), Grouping.GROUP)
    if forward_folds(examples):
        return Grouped(examples, Grouping.EXAMPLE, nothing, Grouping.DAY)
    grouping, groups, alone, confounder = Grouping.EXAMPLE, examples.groups, nothing, Grouping.DAY
    if _is_a_time_series(examples):
        grouping = confounder = Grouping.STRETCH
        groups, alone = _stretches(examples), _in_one(examples, _episodes(examples))
    for kind, units in _days_and_runs(examples):
        within_one = _in_one(examples, units)
        if not alone.any():
            alone, confounder = within_one, kind
        if not within_one.all():
            keeps_own = (examples.amounts[:, within_one] > 0).any(axis=1)
            grouping, groups = kind, np.where(keeps_own, units.max() + 1 + groups, units)
            break
    return Grouped(replace(examples, groups=groups), grouping, alone, confounder)


def days_of(times: Floats) -> Ints:
    """A day ends with a long pause, or after 24 hours."""
    order = np.argsort(times, kind="stable")
    ordered = times[order]
    begins = np.r_[True, np.diff(ordered) > NIGHT]
    whole_days = (ordered - ordered[begins][np.cumsum(begins) - 1]) // DAY
    days = np.empty(len(times), dtype=np.int64)
    days[order] = np.cumsum(begins | np.r_[True, np.diff(whole_days) != 0]) - 1
    return days


def _has_given_groups(examples: Examples) -> bool:
    """Without any, a table's row is its own group, and so is a sniff's file."""
    own = examples.runs if examples.kind == "sniff" else None
    return len(np.unique(examples.groups)) < (len(examples) if own is None else len(np.unique(own)))


def _days_and_runs(examples: Examples) -> list[tuple[Grouping, Ints]]:
    """Each way to part the examples that gives two parts or more, the coarsest first."""
    times, runs, found = examples.times, examples.runs, []
    if examples.ages is not None:
        found.append((Grouping.DAY, np.unique(examples.ages, return_inverse=True)[1]))
    in_one_file = runs is None or not np.ptp(runs)
    if times is not None and np.isfinite(times).all() and (in_one_file or times.min() > DATED):
        found.append((Grouping.DAY, days_of(times)))
    if runs is not None and examples.kind != "sniff":
        found.append((Grouping.RUN, runs))
    return [(kind, units) for kind, units in found if np.ptp(units)]


def _in_one(examples: Examples, units: Ints) -> Bools:
    """The analytes that lie in one of these units, of which there must be several."""
    counts = np.array([len(np.unique(units[column > 0])) for column in examples.amounts.T])
    return (counts == 1) & (np.ptp(units) > 0)


def _order(examples: Examples) -> Ints:
    """The rows in the order of their recording, as far as that is known."""
    times, runs = examples.times, examples.runs
    if times is None or not np.isfinite(times).all():
        return np.arange(len(examples))
    by_file = np.zeros(len(times)) if runs is None or times.min() > DATED else runs
    return np.lexsort((times, by_file))


def _like_rows(examples: Examples) -> list[Ints]:
    """The rows of each distinct set of amounts, in the order of their recording."""
    order = _order(examples)
    _, kind, counts = np.unique(
        examples.amounts[order], axis=0, return_inverse=True, return_counts=True
    )
    return np.split(order[np.argsort(kind, kind="stable")], np.cumsum(counts)[:-1])


def _is_a_time_series(examples: Examples) -> bool:
    """A sniff's baseline may drift where its change does not."""
    histories = examples.histories
    baselines = [] if histories is None else [histories[:, BASELINE.start]]
    return any(_is_serial(values, examples) for values in (examples.responses, *baselines))


def _is_serial(values: Floats, examples: Examples) -> bool:
    """Whether like rows are nearer to their neighbours than to the rest: von Neumann's ratio."""
    responses = np.ma.masked_invalid(values)
    spread = responses.std(axis=0)
    scaled = ((responses - responses.mean(axis=0)) / np.where(spread > 0, spread, 1)).filled(0)
    ratios, pairs = [], []
    for rows in _like_rows(examples):
        # A gas shows whether exposures are independent; clean air always drifts a little.
        if len(rows) > 2 and examples.amounts[rows[0]].any():
            variance = scaled[rows].var(axis=0, ddof=1).sum()
            steps = (np.diff(scaled[rows], axis=0) ** 2).sum(axis=1).mean()
            ratios.append(steps / (2 * variance) if variance > 0 else 1.0)
            pairs.append(len(rows) - 1)
    if not pairs:
        return False
    ratio = np.average(ratios, weights=pairs)
    return bool(ratio < min(SERIAL_RATIO, 1 - SERIAL_ERRORS / np.sqrt(sum(pairs))))


def _episodes(examples: Examples) -> Ints:
    """A number for each unbroken series of rows that have the same amounts."""
    order = _order(examples)
    changes = np.r_[False, np.diff(examples.amounts[order], axis=0).any(axis=1)]
    return np.cumsum(changes)[np.argsort(order)]


def _stretches(examples: Examples) -> Ints:
    """Like episodes, joined into a few stretches. An analyte's only episode is cut in two."""
    episodes, groups = _episodes(examples), np.zeros(len(examples), dtype=np.int64)
    alone = _in_one(examples, episodes) | (not np.ptp(episodes))
    for number, rows in enumerate(_like_rows(examples)):
        _, rank = np.unique(episodes[rows], return_inverse=True)
        stretch = rank * min(MOST_STRETCHES, rank.max() + 1) // (rank.max() + 1)
        if examples.amounts[rows[0], alone].any():
            stretch = 2 * np.arange(len(rows)) // len(rows)
        groups[rows] = number * MOST_STRETCHES + stretch
    # The cycles of one sniff's file stay together.
    _, first, own = np.unique(examples.groups, return_index=True, return_inverse=True)
    return groups[first][own]
