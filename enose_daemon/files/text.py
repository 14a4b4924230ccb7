"""A text file of any size, in pieces of whole lines."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from enose_daemon.files.errors import explaining
from enose_daemon.types.errors import InputError

PIECE_CHARACTERS = 2**21
MAX_LINE_CHARACTERS = 2**22
_SAMPLE_BYTES = 2**18
_MAX_LINES_IN_A_CELL = 100
# Among all code pages, a few accents in a table of numbers do not tell one from another.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]


class TextFile:
    """`pieces` can be called again and again. Every kind of line end comes out as a newline."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or _encoding_of(path)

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
            return io.TextIOWrapper(raw, self.encoding, errors="replace")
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


def _encoding_of(path: Path) -> str:
    with explaining(path), path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES) + file.readline(_SAMPLE_BYTES)
    # A line of little-endian UTF-16 ends in the middle of its newline.
    sample = sample.removesuffix(b"\n") if len(sample) % 2 else sample
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10.0).best()
    return match.encoding if match else "utf_8"
