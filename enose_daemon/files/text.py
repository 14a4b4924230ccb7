"""A text file of any size, in pieces of whole lines."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from enose_daemon.files.paths import first_bytes
from enose_daemon.types.errors import InputError, explaining

GZIP = b"\x1f\x8b"
PIECE_BYTES = 2**22
MAX_LINE_BYTES = 2**22
_HEAD_BYTES = 2**15
_FEWEST_HEAD_LINES, _MOST_HEAD_LINES, _MOST_EMPTY_LINES = 12, 200, 50_000
_CONTROL = re.compile("[\x01-\x08\x0e-\x19\x1c-\x1f]")
_LONGEST_QUOTED_CELL = 2**14
_AS_WINDOWS = "enose.as_windows"


def _decode_as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Statistical detection misreads tables, which have a few accents among thousands of digits.
codecs.register_error(_AS_WINDOWS, _decode_as_windows)


class Text(Protocol):
    path: Path

    def pieces(self, size: int = ...) -> Iterator[tuple[bytes, float]]:
        """Whole lines, and the share of the file that has been read with them."""


class TextFile:
    """UTF-8, UTF-16 or Latin-1, unless told. It comes out as UTF-8, with Unix line ends."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        start = unpacked_start(path)
        self.encoding = encoding or _find_encoding(start)
        self._errors = "replace" if encoding else _AS_WINDOWS
        try:
            text = (start or b" ").decode(self.encoding, "replace")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path}: there is no encoding {encoding!r}") from error
        # A few such characters are the noise of a serial line.
        if len(_CONTROL.findall(text)) > 8 + len(start) / 30:
            raise InputError(f"{path}: is binary, where text is needed")

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        rest = b""
        for data, share in self.chunks(size):
            end = _end_of_last_row(data)
            if len(rest) + (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
                raise InputError(
                    f"{self.path}: a line is longer than {MAX_LINE_BYTES:,} bytes, "
                    "so this is not a table"
                )
            if end:
                yield _unix(rest + memoryview(data)[:end]), share
            rest = data[end:] if end else rest + data
        if rest:
            yield _unix(rest), 1.0

    def chunks(self, size: int) -> Iterator[tuple[bytes, float]]:
        """As `pieces`, but cut anywhere and with the file's own line ends."""
        decoder = codecs.getincrementaldecoder(self.encoding)(self._errors)
        with _unpacking(self.path) as (file, raw):
            total = self.path.stat().st_size
            while data := file.read(size):
                if self.encoding != "utf-8" or not data.isascii() or decoder.getstate()[0]:
                    data = decoder.decode(data).removeprefix("\ufeff").encode(errors="replace")
                yield data, min(1.0, raw.tell() / max(1, total))
            yield decoder.decode(b"", final=True).encode(), 1.0


def unpacked_start(path: Path) -> bytes:
    """The first bytes of a file or, if it is gzipped, of what it holds."""
    with _unpacking(path) as (file, _):
        return file.read(_HEAD_BYTES)


@contextmanager
def _unpacking(path: Path) -> Iterator[tuple[io.BufferedIOBase, io.BufferedIOBase]]:
    is_packed = first_bytes(path).startswith(GZIP)
    with explaining(path), path.open("rb") as raw:
        try:
            yield gzip.GzipFile(fileobj=raw) if is_packed else raw, raw
        except (EOFError, zlib.error) as error:
            raise InputError(f"{path}: the compressed file is damaged: {error}") from error


def first_lines(text: Text) -> list[str]:
    """Enough lines to judge a table by."""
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
        if len(lines) > _MOST_EMPTY_LINES:
            raise InputError(f"{text.path}: has no table in its first {_MOST_EMPTY_LINES:,} lines")
    return lines


def read_text(path: Path) -> str:
    return b"".join(data for data, _ in TextFile(path).pieces()).decode()


def cut_at_rows(data: bytes, size: int) -> Iterator[bytes]:
    """Whole rows, about `size` bytes of them at a time."""
    start = 0
    while start < len(data):
        limit = data.find(b"\n", start + size) + 1
        end = start + _end_of_last_row(data[start:limit]) if limit else len(data)
        yield data[start:end]
        start = end


def _find_encoding(start: bytes) -> str:
    """A board's first bytes may look like UTF-16, but a table in that is full of zero bytes."""
    encoding = json.detect_encoding(start)
    is_wide = 8 * start.count(0) > len(start) - 4
    return encoding if is_wide else "utf-8"


def _end_of_last_row(data: bytes) -> int:
    """Not between a carriage return and its newline, nor inside a quoted cell."""
    end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
    opening = data.rfind(b'"', max(0, end - _LONGEST_QUOTED_CELL), end)
    start = data.rfind(b"\n", 0, max(0, opening)) + 1
    is_open = opening >= 0 and data.count(b'"', start, end) % 2 and data[opening - 1] in b",;\t\n"
    return start if is_open and start else end


def _unix(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
