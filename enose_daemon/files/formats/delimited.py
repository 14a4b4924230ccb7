"""Tables in text. Polars reads the tidy stretches, and the csv module the rest."""

import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from enose_daemon.files.columns import Column
from enose_daemon.files.formats.decimals import find_decimal_mark
from enose_daemon.files.formats.layout import Layout, find_layout
from enose_daemon.files.formats.lines import Line, explaining_quotes, split_lines
from enose_daemon.files.formats.tidy import TidyReader
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.table import Damage, Rows, Table, check_width, refuse
from enose_daemon.files.text import Text, cut_at_rows, first_lines
from enose_daemon.types.data import Ints
from enose_drivers.text.cells import clean_text, is_missing, is_word, parse_number
from enose_drivers.text.roles import TIME_ROLES, keyword_role
from enose_drivers.text.units import (
    CONCENTRATIONS,
    SECONDS_IN,
    split_quantity,
    split_unit,
    standard_unit,
)

_PART_BYTES = 2**18
_ROWS_THAT_SHOW_A_CUT = 5
_DECIMAL_COMMA = re.compile(r"^(\d+),(\d+)$")  # in a name, such as a wavelength

log = logging.getLogger(__name__)


class DelimitedTable(Table):
    def __init__(self, text: Text, options: ReadOptions, layout: Layout | None = None) -> None:
        self.path, self.options, self._text = text.path, options, text
        lines = first_lines(text)
        # Counting is quick, where finding the layout of such a file is not.
        check_width(self.path, max(map(max(lines, key=len, default="").count, ",;\t")))
        with explaining_quotes(self.path, 0):
            layout = layout or find_layout(lines) or refuse(f"{self.path}: the file is empty")
            check_width(self.path, layout.width)
            below = lines[layout.lines_above :]
            head = list(split_lines(below, layout.separator, layout.lines_above))
        if layout.doubt:
            refuse(f"{self.path}, line {layout.lines_above}: {layout.doubt}")
        self._layout = layout
        self.title = "".join(lines[: layout.lines_above])
        # A cell such as "#12" starts a row of data only where the first column holds names.
        self._hash_is_name = all(is_word(row.cells[0]) for row in head)
        head = [row for row in head if not self._is_aside(row) and not row.is_summary]
        head = [row for row in head if not row.is_message] or head
        if (
            layout.headings
            and head
            and all("".join(row.cells[layout.width :]).strip() for row in head)
        ):
            refuse(
                f"{self.path}, line {head[0].number}: has {len(head[0].cells)} cells, and the "
                f"header {layout.width}. Name each column, or put # before the header to go without"
            )
        self.columns = [_column(layout, place, head) for place in range(layout.width)]
        self.decimal = find_decimal_mark(self.path, head, layout.separator, options)

    def rows(
        self, numeric: Sequence[Column], damage: Damage, short_rows: bool = False
    ) -> Iterator[Rows]:
        tidy = TidyReader(self._layout, {column.place for column in numeric}, self.decimal)
        before, earlier = 0, b""
        may_be_cut = damage.tolerated and any(c.place == len(self.columns) - 1 for c in numeric)
        for data, share in self._text.pieces():
            if before < self._layout.lines_above:
                *above, data = data.split(b"\n", self._layout.lines_above - before)
                if (before := before + len(above)) < self._layout.lines_above:
                    continue
            if may_be_cut and b"\n" not in data and self._is_cut(data, earlier):
                damage.add(f"{self.path}, line {before + 1}: the file ends inside a number")
                return
            whole, earlier = tidy.read(data), data
            # One odd line slows down only the part around it.
            for part in [data] if whole else cut_at_rows(data, _PART_BYTES):
                if read := whole or tidy.read(part) or tidy.read_trimmed(part):
                    frame, lines = read[0], read[1] + before + 1
                else:
                    frame, lines = self._read_untidy(part, before, damage, short_rows)
                before += len(frame) if whole else part.count(b"\n")
                if len(lines):
                    yield Rows(self, frame, lines, share, damage)

    def _read_untidy(
        self, data: bytes, before: int, damage: Damage, short_rows: bool
    ) -> tuple[pl.DataFrame, Ints]:
        with explaining_quotes(self.path, before):
            rows = split_lines(list(io.StringIO(data.decode())), self._layout.separator, before)
            kept = list(self._data_in(rows, damage, short_rows))
        schema = {str(column.place): pl.String for column in self.columns}
        frame = pl.DataFrame([row.cells for row in kept], schema, orient="row")
        return frame, np.array([row.number for row in kept], dtype=np.int64)

    def _data_in(self, rows: Iterable[Line], damage: Damage, short: bool) -> Iterator[Line]:
        width = len(self.columns)
        fewest = 1 if short else max(c.place for c in self.columns if c.name or any(c.head)) + 1
        for row in rows:
            where = f"{self.path}, line {row.number}"
            if self._is_aside(row):
                continue
            if row.is_summary:
                log.warning("%s: left out, since it is a row of totals", where)
            elif row.is_message and self._is_another_header(row):
                refuse(f"{where}: the columns change here. Split the file in two")
            elif damage.tolerated and row.is_message:
                damage.messages += 1
            elif len(row.cells) < fewest or any(cell.strip() for cell in row.cells[width:]):
                damage.add(f"{where}: has {len(row.cells)} cells, where the table has {width}")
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

    def _is_another_header(self, row: Line) -> bool:
        places = {name: place for place, name in enumerate(self._layout.headings or ()) if name}
        moves = [places[c] != p for p, c in enumerate(map(clean_text, row.cells)) if c in places]
        return any(moves) and 2 * len(moves) > len(places)

    def _is_cut(self, line: bytes, earlier: bytes) -> bool:
        """Whether an unfinished line ends in a shorter number than those above, and a far one."""
        lines = [*earlier.rsplit(b"\n", _ROWS_THAT_SHOW_A_CUT + 1)[1:-1], line]
        *above, last = (s.decode().split(self._layout.separator)[-1].strip() for s in lines)
        if len(above) < _ROWS_THAT_SHOW_A_CUT or len(last) >= min(map(len, above)):
            return False
        *sizes, size = (abs(parse_number(cell, self.decimal) or 0) for cell in (*above, last))
        return size > 0 and not min(sizes) / 3 < size < 3 * max(sizes)


def _column(layout: Layout, place: int, head: Sequence[Line]) -> Column:
    name, unit = split_unit(layout.headings[place]) if layout.headings else ("", None)
    name = _DECIMAL_COMMA.sub(r"\1.\2", name)
    unit = unit or (standard_unit(layout.units[place]) if layout.units else None)
    cells = tuple(row.cells[place] for row in head if place < len(row.cells))
    suffix = split_quantity(next((c for c in cells if c != "0" and not is_missing(c)), ""))[1]
    # A label such as 10ppm is a name, and so is 24h anywhere but in a column of times.
    is_time = standard_unit(suffix) in SECONDS_IN
    is_sensor = keyword_role(name) == "analyte" and standard_unit(suffix) not in CONCENTRATIONS
    is_sensor &= not is_time  # one that is called Gas, and reads 12 kOhm
    if not is_sensor and keyword_role(name) not in (
        TIME_ROLES if is_time else (None, "concentration")
    ):
        suffix = ""
    if suffix:
        cells = tuple(split_quantity(cell)[0] for cell in cells)
    return Column(place, name, unit or standard_unit(suffix), cells, suffix=suffix)
