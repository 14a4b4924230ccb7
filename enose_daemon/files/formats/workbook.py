"""A sheet of an Excel or OpenDocument workbook, as text with every digit kept."""

import csv
import io
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from enose_daemon.files.text import PIECE_BYTES, cut_at_rows
from enose_daemon.types.errors import InputError, explaining


class SheetText:
    """A sheet has at most a million rows, so it is held in memory."""

    def __init__(self, path: Path, sheet: str | None) -> None:
        self.path = path
        try:
            with explaining(path), path.open("rb") as file:
                chosen = _choose(CalamineWorkbook.from_filelike(file), sheet, path)
        except CalamineError as error:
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
