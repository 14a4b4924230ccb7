"""Reading text with Polars, wherever that gives what reading it row by row would."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from enose_daemon.files.formats.layout import Layout
from enose_daemon.files.formats.lines import SPACES, SUMMARY
from enose_daemon.types.data import Ints

_NO_DATA = rf"^\s*(#|//|```)|{SUMMARY}"
_POINT_BEFORE_THREE_DIGITS = re.compile(rb"\.\d{3}(?!\d)")


class TidyReader:
    """Gives the rows and each one's line, counted from 0, or None if any line is not plain data."""

    def __init__(self, layout: Layout, numeric: Collection[int], decimal: str | None) -> None:
        self._layout, self._separator = layout, layout.separator.encode()
        self._has_decimal_commas = decimal == ","
        self._schema = {
            str(p): pl.Float64 if p in numeric else pl.String for p in range(layout.width)
        }

    def read(self, data: bytes) -> tuple[pl.DataFrame, Ints] | None:
        frame = self._parse(data) if self._is_safe(data) else None
        if frame is None or not self._is_all_data(frame, data):
            return None
        return frame, np.arange(len(frame))

    def read_trimmed(self, data: bytes) -> tuple[pl.DataFrame, Ints] | None:
        """Without empty lines, padding, and a separator at the end of each line."""
        if b'"' in data:
            return None
        lines = {n: self._trimmed(line) for n, line in enumerate(data.split(b"\n")) if line.strip()}
        read = self.read(b"\n".join(lines.values()))
        return (read[0], np.array(list(lines))) if read and len(read[0]) == len(lines) else None

    def _trimmed(self, line: bytes) -> bytes:
        separator = self._separator
        if self._layout.separator == SPACES:
            return separator.join(line.split())
        line = line.replace(b" " + separator, separator).strip(b" ")
        return line.removesuffix(separator) if line.count(separator) == self._layout.width else line

    def _is_safe(self, data: bytes) -> bool:
        # Polars panics on a quote that is never closed, and keeps one that follows a space.
        if b'"' in data and (data.count(b'"') % 2 or self._separator + b' "' in data):
            return False
        # Even when told of decimal commas, it takes 1.234 for about one.
        return not self._has_decimal_commas or not (
            self._separator == b"," or _POINT_BEFORE_THREE_DIGITS.search(data)
        )

    def _parse(self, data: bytes) -> pl.DataFrame | None:
        try:
            return pl.read_csv(
                data,
                has_header=False,
                separator=self._layout.separator,
                schema=self._schema,
                decimal_comma=self._has_decimal_commas,
            )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None

    def _is_all_data(self, frame: pl.DataFrame, data: bytes) -> bool:
        first, last = frame.to_series(0), frame.to_series(-1)
        # An empty or a short line comes out with nulls at its end.
        if last.has_nulls() and (
            first.has_nulls() or data.count(self._separator) != len(frame) * (frame.width - 1)
        ):
            return False
        if first.dtype == pl.String and (
            first.str.contains(_NO_DATA).any()
            or first.is_in((self._layout.headings or [])[:1]).any()
        ):
            return False
        # A quoted cell of several lines would put the line numbers out.
        return b'"' not in data or data.rstrip().count(b"\n") < len(frame)
