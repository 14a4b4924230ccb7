"""A sheet of an Excel or OpenDocument workbook, as text with every digit kept."""

import csv
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import timedelta
from functools import reduce
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from enose_daemon.files.paths import first_bytes
from enose_daemon.files.text import PIECE_BYTES, cut_at_rows
from enose_daemon.types.errors import InputError, explaining

MAX_UNPACKED_BYTES = 250_000_000
MAX_CELLS = 20_000_000  # from A1 to the last row and column that hold anything
_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*+(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([\s/][^>]*)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,12})"')


class SheetText:
    """The sheet is held in memory."""

    def __init__(self, path: Path, sheet: str | None) -> None:
        self.path = path
        try:
            with explaining(path), path.open("rb") as file:
                _check_size(path)
                chosen = _choose(CalamineWorkbook.from_filelike(file), sheet, path)
        except (CalamineError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise InputError(f"{path}: not a workbook that can be read: {error}") from error
        text = io.StringIO()
        rows = chosen.to_python(skip_empty_area=False)
        csv.writer(text, lineterminator="\n").writerows(map(_plain, row) for row in rows)
        self._data = text.getvalue().encode()

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        done = 0
        for piece in cut_at_rows(self._data, size):
            done += len(piece)
            yield piece, done / len(self._data)


def _check_size(path: Path) -> None:
    """The library takes memory for each cell of a sheet's rectangle, and aborts if it has none."""
    if not first_bytes(path).startswith(b"PK"):
        return  # an xls sheet has at most 65,536 rows of 256 cells
    with zipfile.ZipFile(path) as book:
        names = book.namelist()
        if "xl/workbook.xml" not in names and "content.xml" not in names:
            is_xlsb = "xl/workbook.bin" in names
            what = (
                "an xlsb workbook. Save it as xlsx" if is_xlsb else "a ZIP archive. Unpack it first"
            )
            raise InputError(f"{path}: is {what}")
        if (size := sum(member.file_size for member in book.infolist())) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path}: unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}. "
                "Save the sheet as CSV"
            )
        for name in names:
            if name == "content.xml" or re.fullmatch(r"xl/worksheets/[^/]+", name):
                extent = _ods_extent if name == "content.xml" else _xlsx_extent
                rows, columns = extent(book.read(name))
                if rows * columns > MAX_CELLS:
                    raise InputError(
                        f"{path}: a sheet reaches row {rows:,} and column {columns:,}, and the "
                        f"limit is {MAX_CELLS:,} cells. Delete any stray cell, or save it as CSV"
                    )


def _xlsx_extent(sheet: bytes) -> tuple[int, int]:
    letters, rows = set(), 0
    for cell in _XLSX_CELL.finditer(sheet):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    numbers = (reduce(lambda n, letter: 26 * n + letter - 64, each, 0) for each in letters)
    return rows, max(numbers, default=0)


def _ods_extent(content: bytes) -> tuple[int, int]:
    """That of the largest sheet."""
    extents, row, column = [(0, 0)], 0, 0
    for tag in _ODS_TAG.finditer(content):
        repeats = int(match[1]) if (match := _ODS_REPEATS.search(tag[0])) else 1
        if tag[1] == b"table":
            extents.append((row := 0, 0))
        elif tag[1] == b"table-row":
            row, column = row + repeats, 0
        else:
            column += repeats
            if b"value-type" in tag[0]:
                extents[-1] = row, max(column, extents[-1][1])
    return max(extents, key=math.prod)


def _choose(book: CalamineWorkbook, wanted: str | None, path: Path) -> CalamineSheet:
    """The sheet of that name, or the only one that holds a table."""
    names = [name for name in book.sheet_names if name.casefold() == (wanted or "").casefold()]
    sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in names or book.sheet_names]
    tables = [sheet for sheet in sheets if sheet.height > 1 and sheet.width > 1] or sheets
    if len(tables) != 1:
        raise InputError(f"{path}: choose one of {', '.join(book.sheet_names)} with --sheet")
    return tables[0]


def _plain(cell: object) -> object:
    """A workbook keeps whole numbers as floats, and an id or a name should not gain `.0`."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
