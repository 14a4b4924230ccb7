"""A table of any format: its columns, and its rows a bounded number at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column
from enose_daemon.files.options import ReadOptions
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.errors import InputError
from enose_drivers.text.cells import clean_text, parse_number, parse_quantity
from enose_drivers.text.failed_reads import mark_failed_reads

MAX_COLUMNS = 50_000
MAX_CELLS_IN_MEMORY = 50_000_000
# A serial line garbles a sample now and then. More than this is a file that we misunderstand.
_DAMAGE_ALWAYS_ALLOWED, _DAMAGED_SHARE_ALLOWED = 3, 0.02
_SHOWN_CHARACTERS = 40


def refuse(problem: str) -> NoReturn:
    raise InputError(problem)


class Damage:
    """Told of each line or cell that cannot be read. Unless it is `tolerated`, that is an error."""

    def __init__(self, tolerated: bool = False) -> None:
        self.tolerated = tolerated
        self.count, self.first = 0, ""
        self.messages = 0  # lines of text among the rows, such as a board prints as it starts

    def add(self, problem: str, count: int = 1) -> None:
        if not self.tolerated:
            refuse(problem)
        self.count, self.first = self.count + count, self.first or problem

    def check(self, rows: int) -> None:
        """Refuses the file if this is too much damage for so many rows."""
        if self.count > min(rows, _DAMAGE_ALWAYS_ALLOWED) + _DAMAGED_SHARE_ALLOWED * rows:
            refuse(f"{self.first}. {self.count:,} lines or cells are damaged in all")

    def notes(self, path: Path) -> Iterator[str]:
        if self.messages:
            yield f"lines of text among the samples were passed over: {self.messages:,}"
        if self.count:
            first = self.first.removeprefix(f"{path}, ")
            yield f"{self.count:,} damaged, and taken as failed reads. First, {first}"


class Table(ABC):
    path: Path
    options: ReadOptions
    columns: list[Column]
    title: str = ""  # the lines above the header
    decimal: str | None = None
    heater_profiles: Mapping[str, str] = {}  # of each sensor, where the file names them
    holds_patterns = False  # its format is never that of a recording

    @abstractmethod
    def rows(
        self, numeric: Sequence[Column], damage: Damage, short_rows: bool = False
    ) -> Iterator["Rows"]:
        """`numeric` columns are read fastest. With `short_rows`, a row may omit its last cells."""

    def all_rows(
        self, numeric: Sequence[Column], short_rows: bool = False, damage: Damage | None = None
    ) -> "Rows":
        damage, parts, cells = damage or Damage(), [], 0
        for part in self.rows(numeric, damage, short_rows):
            parts.append(part)
            if (cells := cells + len(part) * len(self.columns)) > MAX_CELLS_IN_MEMORY:
                refuse(f"{self.path}: has more than {MAX_CELLS_IN_MEMORY:,} cells. Split it")
        if not parts:
            refuse(damage.first or f"{self.path}: has no rows below its header")
        return join_rows(parts)


@dataclass(frozen=True)
class Rows:
    """`frame` has a column of floats or of strings for each place, named by its number."""

    table: Table
    frame: pl.DataFrame
    lines: Ints
    share: float  # of the file, up to the end of these rows
    damage: Damage

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, chosen: Bools) -> "Rows":
        return replace(self, frame=self.frame.filter(chosen), lines=self.lines[chosen])

    def where(self, row: int, column: Column | None = None) -> str:
        place = f"{self.table.path}, line {self.lines[row]}"
        return f"{place}, column {column}" if column else place

    def series(self, column: Column) -> pl.Series:
        return self.frame[str(column.place)]

    def texts(self, column: Column) -> list[str]:
        cells = self.series(column).cast(pl.String).fill_null("").to_list()
        cleaned = {cell: clean_text(cell) for cell in set(cells)}
        texts = [cleaned[cell] for cell in cells]
        if garbled := next((text for text in cleaned.values() if "\ufffd" in text), None):
            where = self.where(texts.index(garbled), column)
            refuse(f"{where}: {shown(garbled)} is garbled. Give the file's --encoding")
        return texts

    def numbers(self, columns: Sequence[Column]) -> Floats:
        """Rows by columns, with NaN where there is no value."""
        series = [self.series(column) for column in columns]
        parsed = [
            self._parse(cells, column) if cells.dtype == pl.String else cells
            for cells, column in zip(series, columns, strict=True)
        ]
        return pl.DataFrame(parsed).to_numpy(order="c", writable=True)

    def measurements(self, columns: Sequence[Column]) -> Floats:
        """NaN is a failed read, and an infinity is off the converter's scale."""
        values = self.numbers(columns)
        told = self.table.options.missing_numbers
        mark_failed_reads(values, told, lambda place: self._first_values(columns[place]))
        return values

    def _first_values(self, column: Column) -> Floats:
        """These rows may be too few to judge a -1 by, and so the file's first go before them."""
        head = [parse_number(cell, self.table.decimal) for cell in column.head]
        return np.array([*head, None], dtype=float)

    def _parse(self, cells: pl.Series, column: Column) -> pl.Series:
        """Polars takes the plain numbers, and the rest go one by one."""
        plain = cells.fill_null("").str.strip_chars()
        if column.suffix:
            plain = plain.str.strip_suffix(column.suffix).str.strip_chars()
        if self.table.decimal == ",":
            plain = plain.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        quick = plain.cast(pl.Float64, strict=False)
        rest = (quick.is_null() & (plain != "")).arg_true()
        if rest.is_empty():
            return quick
        pairs = zip(rest, cells.gather(rest), strict=True)
        return quick.scatter(rest, [self._parse_cell(cell, row, column) for row, cell in pairs])

    def _parse_cell(self, cell: str, row: int, column: Column) -> float:
        value = parse_quantity(cell, column.unit, self.table.decimal)
        if value is None and cell.strip() not in self.table.options.missing:
            self.damage.add(
                f"{self.where(row, column)}: {shown(cell)} is not a number. Correct it, or give "
                f"--missing TEXT for a failed read or --role '{column}=ignore'"
            )
        return np.nan if value is None else value


def join_rows(parts: Sequence[Rows]) -> Rows:
    frame = pl.concat([part.frame for part in parts], how="vertical_relaxed")
    return replace(parts[-1], frame=frame, lines=np.concatenate([part.lines for part in parts]))


def shown(cell: str) -> str:
    return repr(cell if len(cell) <= _SHOWN_CHARACTERS else cell[:_SHOWN_CHARACTERS] + "...")


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        refuse(f"{path}: has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
