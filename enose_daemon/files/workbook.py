"""A sheet of an Excel or OpenDocument workbook, as text with every digit kept."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from enose_daemon.files.errors import explaining
from enose_daemon.files.text import PIECE_CHARACTERS
from enose_daemon.types.errors import InputError

_CHARACTERS_IN_A_CELL = 12


class SheetText:
    def __init__(self, path: Path, sheet: str | None) -> None:
        self.path = path
        try:
            with explaining(path), path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
                names = [n for n in book.sheet_names if sheet is None or _same(n, sheet)]
                filled = [s for s in map(book.get_sheet_by_name, names) if s.height]
        except CalamineError as error:
            raise InputError(f"{path}: not a workbook that can be read: {error}") from error
        if not names or len(filled) > 1:
            raise InputError(f"{path}: choose one of {', '.join(book.sheet_names)} with --sheet")
        if not filled:
            raise InputError(f"{path}: the sheet is empty")
        self._sheet = filled[0]

    def pieces(self, size: int = PIECE_CHARACTERS) -> Iterator[tuple[str, float]]:
        rows, done = self._sheet.iter_rows(), 0
        count = 1 + size // (_CHARACTERS_IN_A_CELL * self._sheet.width)
        while batch := list(islice(rows, count)):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(map(_plain, row) for row in batch)
            done += len(batch)
            yield text.getvalue(), min(1.0, done / self._sheet.height)


def _same(name: str, other: str) -> bool:
    return name.casefold() == other.casefold()


def _plain(cell: object) -> object:
    """A workbook keeps whole numbers as floats, and an id or a name should not gain `.0`."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
