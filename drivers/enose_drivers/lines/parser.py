"""Printed lines as blocks. They have no checksum, so only a line's shape can condemn it."""

import math

import numpy as np

from enose_drivers.block import Block, Floats, Stage
from enose_drivers.framing import Framer, Reject
from enose_drivers.lines.settings import ROLES, LinesSettings
from enose_drivers.names import IGNORED

_LONGEST_CELL = 64
_SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
_WORDS = {b"": math.nan, b"ovf": math.inf}
_STAGES = frozenset(map(float, Stage))
Row = list[float]


class LineParser:
    def __init__(self, settings: LinesSettings, reject: Reject) -> None:
        self._settings, self._reject = settings, reject
        self._count = len(settings.columns)
        self._separator = None if settings.separator == " " else settings.separator.encode()
        self._used = [place for place, name in enumerate(settings.columns) if name != IGNORED]
        names = [settings.columns[place].casefold() for place in self._used]
        self._roles = {name: place for place, name in enumerate(names) if name in ROLES}
        self._channels = [place for place, name in enumerate(names) if name not in ROLES]
        self._time, self._stage = self._roles.get("time"), self._roles.get("stage")
        self.framer = Framer(b"\n", 256 + _LONGEST_CELL * self._count, reject, mid_frame=True)
        self._last: float | None = None
        self._step = 0.0
        self._doubted: tuple[bytes, Row] | None = None

    def feed(self, data: bytes, now: float) -> Block | None:
        """The samples that `data` completes. `now` times those of a board that has no clock."""
        rows: list[Row] = []
        if self._last is None and not data.isascii():
            self._reject(data)  # at a wrong baud rate, no line may ever end
        for line in self.framer.feed(data.replace(b"\r", b"\n")):
            row = self._parse(line)
            if row is None:
                self._reject(line)
            elif self._time is None:
                rows.append(row)
            else:
                rows += self._confirmed(line, row, self._time)
        return self._block(np.array(rows), now) if rows else None

    def cells(self, line: bytes) -> list[bytes]:
        return line.split(self._separator)

    def _parse(self, line: bytes) -> Row | None:
        cells = self.cells(line)
        if len(cells) == self._count + 1 and not cells[-1].strip():
            cells.pop()
        if len(cells) != self._count:
            return None
        try:
            row = [float(cells[place]) for place in self._used]
        except ValueError:
            try:
                row = [_labelled_or_word(cells[place]) for place in self._used]
            except ValueError:
                return None
        if self._time is not None and not abs(row[self._time]) < 1e18:
            return None
        return row if self._stage is None or row[self._stage] in _STAGES else None

    def _confirmed(self, line: bytes, row: Row, column: int) -> list[Row]:
        """A time that is out of step waits for the next line to show it a jump or a misprint."""
        rows: list[Row] = []
        time = row[column]
        if self._doubted and self._last is not None:
            (doubted_line, doubted), self._doubted = self._doubted, None
            if self._last <= time and not self._last <= doubted[column] <= time:
                self._reject(doubted_line)
            else:
                rows.append(doubted)
                self._step = abs(time - doubted[column]) or abs(time - self._last)
                self._last = doubted[column]
        step = 0.0 if self._last is None else time - self._last
        if 0 <= step <= 3 * self._step:
            self._last, self._step = time, step or self._step
            return [*rows, row]
        self._doubted = line, row
        return rows

    def _block(self, table: Floats, now: float) -> Block:
        if self._time is None:
            since = now - 1e-3 if self._last is None else self._last
            times, self._last = np.linspace(since, now, len(table) + 1)[1:], now
        else:
            times = table[:, self._time] * _SECONDS[self._settings.time_unit]
        stages = None if self._stage is None else table[:, self._stage].astype(np.uint8)
        for sentinel in self._settings.failed_reads:
            table[table == sentinel] = np.nan
        values = table[:, self._channels]
        table[np.isinf(table)] = np.nan  # only a gas channel can be off scale
        roles = {name: table[:, place] for name, place in self._roles.items()}
        return Block(times, values, stages, roles.get("temperature"), roles.get("humidity"))


def _labelled_or_word(cell: bytes) -> float:
    """`name:12.5` or `name=12.5`, an empty cell, or an Arduino's word for an overflow."""
    text = cell.replace(b"=", b":").rpartition(b":")[2].strip()
    return _WORDS[text] if text in _WORDS else float(text)
