"""A text file of any size, in pieces of whole lines."""

import codecs
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from enose_daemon.files.errors import explaining
from enose_daemon.files.paths import first_bytes
from enose_daemon.types.errors import InputError

PIECE_CHARACTERS = 2**21
MAX_LINE_CHARACTERS = 2**22
_MAX_LINES_IN_A_CELL = 100
_AS_WINDOWS = "enose.as_windows"


def _decode_as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Statistical detection misreads tables, which have a few accents among thousands of digits.
codecs.register_error(_AS_WINDOWS, _decode_as_windows)


class TextFile:
    """UTF-8, UTF-16 or Latin-1, unless told. Every kind of line end comes out as a newline."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or json.detect_encoding(first_bytes(path))
        self._errors = "replace" if encoding else _AS_WINDOWS

    def pieces(self, size: int = PIECE_CHARACTERS) -> Iterator[tuple[str, float]]:
        """Whole lines, and the share of the file that has been read with them."""
        with explaining(self.path), self.path.open("rb") as raw, self._decoded(raw) as file:
            total = max(1, self.path.stat().st_size)
            text = file.read(size).removeprefix("\ufeff")
            while text:
                yield self._completed(text, file), min(1.0, raw.tell() / total)
                text = file.read(size)

    def _decoded(self, raw: io.BufferedReader) -> TextIO:
        try:
            return io.TextIOWrapper(raw, self.encoding, self._errors)
        except LookupError as error:
            raise InputError(f"{self.path}: there is no encoding {self.encoding!r}") from error

    def _completed(self, text: str, file: TextIO) -> str:
        """With the rest of its last line, and of a quoted cell that runs over several."""
        lines = [text, "" if text.endswith("\n") else self._line(file)]
        quotes = sum(line.count('"') for line in lines if '"' in line)
        while quotes % 2 and len(lines) < _MAX_LINES_IN_A_CELL:
            lines.append(self._line(file))
            quotes += lines[-1].count('"')
        return "".join(lines)

    def _line(self, file: TextIO) -> str:
        line = file.readline(MAX_LINE_CHARACTERS)
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(
                f"{self.path}: a line is longer than {MAX_LINE_CHARACTERS:,} characters, "
                "so this is not a table"
            )
        return line


def read_text(path: Path) -> str:
    return "".join(text for text, _ in TextFile(path).pieces())
