"""Which column is what: the user's word where there is one, and otherwise our guess."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from enose_daemon.files.columns import Column, chosen_channels, listed, with_role
from enose_daemon.files.meaning.guessing import guess_roles, ignored
from enose_daemon.files.meaning.settings import check_settings, settings_of_log
from enose_daemon.files.options import ReadOptions, setting_for
from enose_daemon.files.table import Table, refuse
from enose_drivers.text.roles import Role
from enose_drivers.text.units import split_suffix, standard_unit

_MANY: tuple[Role, ...] = ("channel", "amount", "sensor", "ignore")


def assign_roles(
    table: Table, usable: Collection[Role], options: ReadOptions | None = None
) -> list[Column]:
    """The table's columns with their roles, each of them one of `usable` or `ignore`."""
    has_channels = "channel" in usable
    options = (options or table.options) if has_channels else settings_of_log(table.options)
    roles = {name: role for name, role in options.roles.items() if role in (*usable, "ignore")}
    known = {name.casefold() for name in options.model_channels}
    guessed = guess_roles(table, known, has_channels)
    columns = [_as_told(column, roles, options) for column in guessed]
    as_headed = [replace(c, name=g.name) for c, g in zip(columns, guessed, strict=True)]
    check_settings(table.path, as_headed, options, usable)
    told = {column.place for column in columns if column.why == "--role"}
    ranked = sorted(columns, key=lambda c: (c.place in told, c.name.casefold() == c.role, -c.place))
    firsts = {column.role: column for column in ranked}
    for place, column in enumerate(columns):
        if column.role not in (*usable, "ignore"):
            columns[place] = ignored(column, column.role)
        elif column.role not in _MANY and firsts[column.role] is not column:
            columns[place] = ignored(column, f"a second {column.role}")
    return _choose_channels(table, columns, options, known) if has_channels else columns


def _as_told(column: Column, roles: dict[str, Role], options: ReadOptions) -> Column:
    place, name = column.place, column.name
    if role := setting_for(roles, place, name):
        column = replace(column, role=role, why="--role", name=name or f"column{place + 1}")
    # A wildcard such as `s*` means the channels, and not `start` or `seconds`.
    is_channel = column.role in ("channel", "amount")
    units = {p: unit for p, unit in options.units.items() if is_channel or "*" not in p}
    if unit := setting_for(units, place, name):
        column = replace(column, unit=standard_unit(unit))
    if column.role == "amount" and not column.unit:
        name, unit = split_suffix(name)
        column = replace(column, name=name, unit=unit or "ppm")
    return replace(column, type=setting_for(options.types, place, name))


def _choose_channels(
    table: Table, columns: list[Column], options: ReadOptions, known: set[str]
) -> list[Column]:
    channels = with_role(columns, "channel")
    kept = chosen_channels(table.path, channels, options.channels)
    if known and known <= {column.name.casefold() for column in kept}:
        kept = [column for column in kept if column.name.casefold() in known]
    if not kept:
        refuse(
            f"{table.path}: no column is a channel of numbers. It has {listed(columns)}. "
            "Name one with --role NAME=channel, or give the form of its lines with --line-pattern"
        )
    name, count = Counter(column.name.casefold() for column in kept).most_common(1)[0]
    if count > 1:
        refuse(
            f"{table.path}: {count} columns are named {name}, and channels match by name. "
            "Rename them, or leave one out by its place, as in --role '#3=ignore'"
        )
    dropped = {column.place for column in channels} - {column.place for column in kept}
    return [ignored(c, "not chosen") if c.place in dropped else c for c in columns]
