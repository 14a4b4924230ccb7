"""A table of any format: its columns, and its rows a bounded number at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column
from enose_daemon.files.options import ReadOptions
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_drivers.text.cells import clean_text, parse_number
from enose_drivers.text.failed_reads import (
    NEVER_READINGS,
    SCPI_OVERFLOW,
    SELDOM_READINGS,
    is_failed_read,
)
from enose_drivers.text.units import PPM_IN, split_quantity, standard_unit

MAX_COLUMNS = 50_000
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


class Table(ABC):
    path: Path
    options: ReadOptions
    columns: list[Column]
    title: str = ""  # the lines above the header
    decimal: str | None = None

    @abstractmethod
    def rows(
        self, numeric: Sequence[Column], damage: Damage, short_rows: bool = False
    ) -> Iterator["Rows"]:
        """`numeric` columns are read fastest. With `short_rows`, a row may omit its last cells."""

    def all_rows(self, numeric: Sequence[Column], short_rows: bool = False) -> "Rows":
        parts = list(self.rows(numeric, Damage(), short_rows))
        if not parts:
            refuse(f"{self.path}: has no rows below its header")
        frame = pl.concat([part.frame for part in parts], how="vertical_relaxed")
        return Rows(self, frame, np.concatenate([part.lines for part in parts]), 1.0, Damage())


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
        told = (parse_number(text) for text in self.table.options.missing)
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        for sentinel in (*NEVER_READINGS, *told):
            if sentinel is not None and low <= sentinel <= high:
                values[values == sentinel] = np.nan
        if max(-low, high) >= SCPI_OVERFLOW:
            values[np.abs(values) == SCPI_OVERFLOW] *= np.inf
        for number in SELDOM_READINGS:
            if low <= number <= high and (found := values == number).any():
                for place in np.flatnonzero(found.any(axis=0)).tolist():
                    if is_failed_read(number, self._in_context(values[:, place], columns[place])):
                        values[found[:, place], place] = np.nan
        return values

    def _in_context(self, values: Floats, column: Column) -> Floats:
        """A file's last rows may be too few to judge by, and so its first go before them."""
        if len(values) >= len(column.head):
            return values
        head = np.array([parse_number(cell, self.table.decimal) for cell in column.head], float)
        return np.concatenate([head, [np.nan], values])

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
        number, written = split_quantity(cell)
        value, unit = parse_number(number, self.table.decimal), standard_unit(written)
        if value is not None and unit and written != column.suffix and unit != column.unit:
            is_fraction = unit in PPM_IN and column.unit in PPM_IN
            value = value * PPM_IN[unit] / PPM_IN[str(column.unit)] if is_fraction else None
        if value is None and cell.strip() not in ("None", *self.table.options.missing):
            self.damage.add(
                f"{self.where(row, column)}: {shown(cell)} is not a number. Correct it, or give "
                f"--missing TEXT for a failed read or --role '{column}=ignore'"
            )
        return np.nan if value is None else value


def shown(cell: str) -> str:
    return repr(cell if len(cell) <= _SHOWN_CHARACTERS else cell[:_SHOWN_CHARACTERS] + "...")


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        refuse(f"{path}: has {width:,} columns, and the limit is {MAX_COLUMNS:,}")
