"""A file's column, and what it was taken for."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path

from enose_daemon.files.options import names_column
from enose_daemon.types.errors import InputError
from enose_drivers.text.cells import is_missing, is_timestamp, is_value
from enose_drivers.text.roles import Role

_CELLS_TO_JUDGE_BY = 9


@dataclass(frozen=True)
class Column:
    place: int
    name: str  # empty if the file gives none
    unit: str | None = None
    head: tuple[str, ...] = ()  # its first cells
    role: Role = "ignore"
    type: str | None = None
    why: str = ""  # it is ignored
    suffix: str = ""  # its unit, as written after the number in each cell

    def __str__(self) -> str:
        return self.name or f"#{self.place + 1}"

    @property
    def holds_text(self) -> bool:
        cells = self._some_filled()
        return 2 * sum(map(is_value, cells)) < len(cells)

    @property
    def holds_timestamps(self) -> bool:
        cells = self._some_filled()
        return 2 * sum(map(is_timestamp, cells)) > len(cells)

    def _some_filled(self) -> list[str]:
        cells = list(filterfalse(is_missing, self.head))
        return cells[:: max(1, len(cells) // _CELLS_TO_JUDGE_BY)]


def with_role(columns: Sequence[Column], role: Role) -> list[Column]:
    return [column for column in columns if column.role == role]


def column_for(columns: Sequence[Column], role: Role) -> Column | None:
    return next(iter(with_role(columns, role)), None)


def common_unit(columns: Sequence[Column]) -> str | None:
    return ", ".join(sorted({column.unit for column in columns if column.unit})) or None


def chosen_channels(path: Path, channels: list[Column], patterns: Sequence[str]) -> list[Column]:
    """Those that the patterns name, or all if there is no pattern."""
    for pattern in patterns:
        if not any(names_column(pattern, c.name, c.place) for c in channels):
            raise InputError(f"{path}: has no channel {pattern}. It has {listed(channels)}")
    named = [c for c in channels if any(names_column(p, c.name, c.place) for p in patterns)]
    return named or channels


def listed(names: Sequence[object], most: int = 8) -> str:
    texts = [str(name) for name in names]
    if len(texts) > most:
        texts = [*texts[: most - 2], "...", texts[-1]]
    return ", ".join(texts)
