"""Tables in text. Polars reads the tidy stretches, and the csv module the rest."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from enose_daemon.files.cells import clean_text, is_word
from enose_daemon.files.columns import Column
from enose_daemon.files.decimals import find_decimal_mark
from enose_daemon.files.layout import Layout, Line, find_layout, split_lines
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.table import OnDamage, Rows, Table, check_width, refuse
from enose_daemon.files.text import cut_at_rows
from enose_daemon.files.tidy import TidyReader
from enose_daemon.files.units import split_unit, standard_unit
from enose_daemon.types.data import Ints

_HEAD_BYTES = 2**15
_PART_BYTES = 2**18
_FEWEST_HEAD_LINES, _MOST_HEAD_LINES = 12, 200
_DECIMAL_COMMA = re.compile(r"^(\d+),(\d+)$")  # in a name, such as a wavelength

log = logging.getLogger(__name__)


class Text(Protocol):
    path: Path

    def pieces(self, size: int = ...) -> Iterator[tuple[bytes, float]]:
        """Whole lines, and the share of the file that has been read with them."""


class DelimitedTable(Table):
    def __init__(self, text: Text, options: ReadOptions) -> None:
        self.path, self.options, self._text = text.path, options, text
        lines = _first_lines(text)
        with _explaining_quotes(self.path, 0):
            layout = find_layout(lines) or refuse(f"{self.path}: the file is empty")
            check_width(self.path, layout.width)
            below = lines[layout.lines_above :]
            head = list(split_lines(below, layout.separator, layout.lines_above))
        self._layout = layout
        self.title = "".join(lines[: layout.lines_above])
        # A cell such as "#12" starts a row of data only where the first column holds names.
        self._hash_is_name = all(is_word(row.cells[0]) for row in head)
        head = [row for row in head if not self._is_aside(row) and not row.is_summary]
        self.columns = _columns(layout, head)
        self.decimal = find_decimal_mark(self.path, head, layout.separator, options)

    def rows(
        self, numeric: Sequence[Column], on_damage: OnDamage = refuse, short_rows: bool = False
    ) -> Iterator[Rows]:
        tidy = TidyReader(self._layout, {column.place for column in numeric}, self.decimal)
        before = 0
        for data, share in self._text.pieces():
            if before < self._layout.lines_above:
                *above, data = data.split(b"\n", self._layout.lines_above - before)
                if (before := before + len(above)) < self._layout.lines_above:
                    continue
            whole = tidy.read(data)
            # One odd line slows down only the part around it.
            for part in [data] if whole else cut_at_rows(data, _PART_BYTES):
                if read := whole or tidy.read(part) or tidy.read_trimmed(part):
                    frame, lines = read[0], read[1] + before + 1
                else:
                    frame, lines = self._read_untidy(part, before, on_damage, short_rows)
                before += len(frame) if whole else part.count(b"\n")
                if len(lines):
                    yield Rows(self, frame, lines, share, on_damage)

    def _read_untidy(
        self, data: bytes, before: int, on_damage: OnDamage, short_rows: bool
    ) -> tuple[pl.DataFrame, Ints]:
        with _explaining_quotes(self.path, before):
            rows = split_lines(list(io.StringIO(data.decode())), self._layout.separator, before)
            kept = list(self._data_in(rows, on_damage, short_rows))
        schema = {str(column.place): pl.String for column in self.columns}
        frame = pl.DataFrame([row.cells for row in kept], schema, orient="row")
        return frame, np.array([row.number for row in kept], dtype=np.int64)

    def _data_in(self, rows: Iterable[Line], on_damage: OnDamage, short: bool) -> Iterator[Line]:
        width = len(self.columns)
        fewest = 1 if short else max(c.place for c in self.columns if c.name or any(c.head)) + 1
        for row in rows:
            where = f"{self.path}, line {row.number}"
            if self._is_aside(row):
                continue
            if row.is_summary:
                log.warning("%s: left out, since it is a row of totals", where)
            elif len(row.cells) < fewest or any(cell.strip() for cell in row.cells[width:]):
                on_damage(f"{where}: has {len(row.cells)} cells, where the table has {width}")
            else:
                padding = [""] * (width - len(row.cells))
                yield Line(row.number, row.last, row.cells[:width] + padding)

    def _is_aside(self, row: Line) -> bool:
        """A comment, or the header again, as where files were joined or a board restarted."""
        if row.is_comment:
            return not (self._hash_is_name and len(row.cells) == self._layout.width > 1)
        headings = self._layout.headings
        return bool(headings) and all(
            clean_text(cell) == heading
            for cell, heading in zip(row.cells, headings or (), strict=False)
        )


def _first_lines(text: Text) -> list[str]:
    lines: list[str] = []
    filled = 0
    for piece, _ in text.pieces(_HEAD_BYTES):
        for line in io.StringIO(piece.decode()):
            lines.append(line)
            filled += not line.isspace() and not line.startswith("#")
            if filled == _MOST_HEAD_LINES:
                return lines
        if filled >= _FEWEST_HEAD_LINES:
            break
    return lines


def _columns(layout: Layout, head: Sequence[Line]) -> list[Column]:
    columns = []
    for place in range(layout.width):
        name, unit = split_unit(layout.headings[place]) if layout.headings else ("", None)
        name = _DECIMAL_COMMA.sub(r"\1.\2", name)
        unit = unit or (standard_unit(layout.units[place]) if layout.units else None)
        cells = tuple(row.cells[place] for row in head if place < len(row.cells))
        columns.append(Column(place, name, unit, cells))
    return columns


@contextmanager
def _explaining_quotes(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except csv.Error:
        limit = csv.field_size_limit()
        refuse(
            f"{path}: below line {line}, a cell is longer than {limit:,} characters. "
            "Either a quote is never closed, or this is not a table"
        )
