"""Lines of text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from enose_daemon.files.table import refuse
from enose_drivers.text.cells import is_missing, is_word
from enose_drivers.text.lines import is_message

SPACES = " "
SUMMARY = r"(?i:^\s*((grand )?totals?|sum|average|mean|median|std?\.? ?dev):?\s*$)"
_SEPARATORS = ("\t", ";", "|", ",")  # the comma is last since it may be a decimal mark
_COMMENT = re.compile(r"\s*\"?(#|//|```|sep=)")
ROWS_THAT_SHOW_DATA = 9
_STRAY_ROWS = 2  # with values, above a table that is all text


@dataclass(frozen=True, slots=True)
class Line:
    """The cells of a row that takes up the lines from `number` to `last`, counted from 1."""

    number: int
    last: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        # A spreadsheet that saves a file again pads its empty rows with its own separator.
        return not any(cell.strip(" \t\0\x1a,;") for cell in self.cells)

    @property
    def is_summary(self) -> bool:
        return re.match(SUMMARY, self.cells[0]) is not None

    @property
    def is_message(self) -> bool:
        return is_message(self.cells)

    @property
    def is_comment(self) -> bool:
        first = self.cells[0]
        return _COMMENT.match(first) is not None and not is_missing(first)


def split_lines(lines: Sequence[str], separator: str, before: int = 0) -> Iterator[Line]:
    """The rows that hold anything. `before` is the number of the line above these."""
    if separator == SPACES:
        lines = [" ".join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    for cells in reader:
        line = Line(before + done + 1, before + reader.line_num, cells)
        done = reader.line_num
        if not line.is_blank:
            yield line


@contextmanager
def explaining_quotes(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except csv.Error:
        limit = csv.field_size_limit()
        refuse(
            f"{path}: below line {line}, a cell is longer than {limit:,} characters. "
            "Either a quote is never closed, or this is not a table"
        )


def find_separator(lines: Sequence[str]) -> str:
    lines = [line for line in lines if not _COMMENT.match(line)] or lines
    text = "".join(lines)
    present = [separator for separator in _SEPARATORS if separator in text]
    best = max(present, key=partial(_rows_split_alike, lines), default=",")
    # Titles and timestamps hold spaces too, so spaces must split far more rows of numbers to win.
    last = lines[-2 * ROWS_THAT_SHOW_DATA :]
    numbers = [line for line in last if 2 * sum(map(is_word, cells := line.split())) < len(cells)]
    is_spaced = _rows_split_alike(numbers, SPACES) > 2 * _rows_split_alike(last, best)
    return SPACES if is_spaced else best


def _rows_split_alike(lines: Sequence[str], separator: str) -> int:
    rows = list(split_lines(lines, separator))
    width, count = usual_width(rows) if rows else (0, 0)
    return count if width > 1 else 0


def usual_width(rows: Sequence[Line]) -> tuple[int, int]:
    """The width of the rows that hold most cells, and how many they are."""
    data = [row for row in rows if not row.is_message]
    widths = Counter(len(row.cells) for row in (data if len(data) > _STRAY_ROWS else rows))
    return max(widths.items(), key=lambda item: item[0] * item[1])
