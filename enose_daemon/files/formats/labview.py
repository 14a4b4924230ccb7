"""LabVIEW measurement files (.lvm), turned into a plain table line for line."""

import io
import re
from collections.abc import Iterator
from datetime import datetime

from enose_daemon.files.text import PIECE_BYTES, TextFile
from enose_daemon.types.errors import InputError
from enose_drivers.text.cells import parse_number
from enose_drivers.text.units import split_unit

SIGNATURE = "LabVIEW Measurement"
_STARTS_DATA = tuple("0123456789+-.")


class LabviewText:
    """Header lines come out empty, so that line numbers stay those of the file."""

    def __init__(self, file: TextFile, start: str) -> None:
        self.path, self._file = file.path, file
        named = re.search(r"^Separator(.)", start, re.MULTILINE)
        self._separator = named[1] if named else "," if start.startswith(f"{SIGNATURE},") else "\t"

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        converter = _Converter(self._separator)
        for data, share in self._file.pieces(size):
            text = data.decode()
            try:
                lines = [converter.convert(line) + "\n" for line in io.StringIO(text)]
            except (LookupError, ValueError) as error:
                raise InputError(f"{self.path}: bad LabVIEW header: {error}") from error
            yield "".join(lines).encode(), share


class _Converter:
    """Follows the segments of a file, each of which may have a header of its own."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._header: dict[str, list[str]] = {}
        self._places: list[int] = []  # of the channels
        self._in_data = False
        self._origin: tuple[float, float] | None = None  # the first segment's X0 and clock
        self._start = self._step = 0.0
        self._count = 0

    def convert(self, line: str) -> str:
        cells = line.rstrip("\n").split(self._separator)
        if self._in_data and (not cells[0] or cells[0].startswith(_STARTS_DATA)):
            return self._sample(cells) if any(cells) else ""
        if cells[0] == "X_Value":
            return self._begin_segment(cells)
        self._in_data = cells[0] == "***End_Special***" and bool(self._places)
        self._header[cells[0]] = cells[1:]
        return ""

    def _sample(self, cells: list[str]) -> str:
        time = cells[0] or repr(self._start + self._count * self._step)
        self._count += 1
        values = (cells[place] for place in self._places if place < len(cells))
        return "\t".join([time, *values]).replace(",", ".")

    def _begin_segment(self, names: list[str]) -> str:
        self._in_data, self._count = True, 0
        self._start, self._step = self._number("X0"), self._number("Delta_X")
        self._origin = self._origin or (self._start, self._clock())
        if self._start == self._origin[0]:
            self._start += self._clock() - self._origin[1]
        is_first = not self._places
        self._places = [p for p, name in enumerate(names) if name not in ("X_Value", "Comment", "")]
        headings = (self._heading(names[place], place) for place in self._places)
        return "\t".join(["time", *headings]) if is_first else ""

    def _heading(self, name: str, place: int) -> str:
        unit = self._header.get("Y_Unit_Label", [])[place - 1 : place]
        if not any(unit) or split_unit(name)[1]:
            return name
        return f"{name.removesuffix(f'({unit[0]})')} [{unit[0]}]"

    def _number(self, key: str) -> float:
        number = parse_number("".join(self._header[key][:1]))
        if number is None:
            raise KeyError(key)
        return number

    def _clock(self) -> float:
        day, time = self._header["Date"][0], self._header["Time"][0]
        moment = datetime.fromisoformat(f"{day.replace('/', '-')}T{time}+00:00")
        return moment.timestamp()
