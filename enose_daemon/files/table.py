"""A table of any format: its columns, and its rows a bounded number at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from enose_daemon.files.cells import clean_text, parse_number
from enose_daemon.files.columns import Column
from enose_daemon.files.options import ReadOptions
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError

MAX_COLUMNS = 50_000
_SHOWN_CHARACTERS = 40

# Told of each damaged line or cell. If it returns, the line is left out or the cell is NaN.
OnDamage = Callable[[str], None]


def refuse(problem: str) -> NoReturn:
    raise InputError(problem)


class Table(ABC):
    path: Path
    options: ReadOptions
    columns: list[Column]
    title: str = ""  # the lines above the header
    decimal: str | None = None

    @abstractmethod
    def rows(
        self, numeric: Sequence[Column], on_damage: OnDamage = refuse, short_rows: bool = False
    ) -> Iterator["Rows"]:
        """`numeric` columns are read fastest. With `short_rows`, a row may omit its last cells."""

    def all_rows(self, numeric: Sequence[Column], short_rows: bool = False) -> "Rows":
        parts = list(self.rows(numeric, short_rows=short_rows))
        if not parts:
            refuse(f"{self.path}: has no rows below its header")
        frame = pl.concat([part.frame for part in parts], how="vertical_relaxed")
        return Rows(self, frame, np.concatenate([part.lines for part in parts]), 1.0)


@dataclass(frozen=True)
class Rows:
    """`frame` has a column of floats or of strings for each place, named by its number."""

    table: Table
    frame: pl.DataFrame
    lines: Ints
    share: float  # of the file, up to the end of these rows
    on_damage: OnDamage = refuse

    def __len__(self) -> int:
        return len(self.lines)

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

    def _parse(self, cells: pl.Series, column: Column) -> pl.Series:
        """Polars takes the plain numbers, and the rest go one by one."""
        plain = cells.fill_null("").str.strip_chars()
        if self.table.decimal == ",":
            plain = plain.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
        quick = plain.cast(pl.Float64, strict=False)
        rest = (quick.is_null() & (plain != "")).arg_true()
        if rest.is_empty():
            return quick
        pairs = zip(rest, cells.gather(rest), strict=True)
        return quick.scatter(rest, [self._parse_cell(cell, row, column) for row, cell in pairs])

    def _parse_cell(self, cell: str, row: int, column: Column) -> float:
        value = parse_number(cell, self.table.decimal)
        if value is None and cell.strip() not in self.table.options.missing:
            self.on_damage(
                f"{self.where(row, column)}: {shown(cell)} is not a number. Correct it, or give "
                f"--missing TEXT for a failed read or --role '{column}=ignore'"
            )
        return np.nan if value is None else value


def shown(cell: str) -> str:
    return repr(cell if len(cell) <= _SHOWN_CHARACTERS else cell[:_SHOWN_CHARACTERS] + "...")


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        refuse(f"{path}: has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
