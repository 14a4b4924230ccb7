"""Printed lines as blocks. They have no checksum, so only a line's shape can condemn it."""

import math

import numpy as np

from enose_drivers.block import Block, Floats
from enose_drivers.framing import Framer, Reject
from enose_drivers.lines.rows import Row, RowReader
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.text.failed_reads import (
    RUN_AT_A_CEILING,
    SELDOM_READINGS,
    mark_failed_reads,
    possible_climate,
)
from enose_drivers.text.samples import CycleAssembler, cycle_mean

_LONGEST_CELL = 64
_LONGEST_REST = 4096  # of a line, for the names and values that the config does not list
_VALUES_TO_JUDGE_BY = 64


class LineParser:
    def __init__(self, settings: LinesSettings, reject: Reject) -> None:
        self._settings, self._reject = settings, reject
        self._reader = RowReader(settings)
        roles = self._reader.roles
        self._channels = [place for place, role in enumerate(roles) if role == "channel"]
        self._places: dict[str, int] = {role: place for place, role in enumerate(roles)}
        longest = _LONGEST_REST + _LONGEST_CELL * len(settings.columns)
        self.framer = Framer(b"\n", longest, reject, mid_frame=True)
        self._steps = range(settings.steps or 1)
        self._sensors = settings.sensors or ("",)
        self._cycles = CycleAssembler[Row](dict.fromkeys(self._sensors, self._steps))
        # Each channel's latest sound values, and its very latest, to judge a -1 or a 65535 by.
        self._sound = np.full((_VALUES_TO_JUDGE_BY, len(settings.channels)), np.nan)
        self._latest = self._sound[:0]
        self._last: float | None = None
        self._step = 0.0
        self._doubted: tuple[bytes, Row] | None = None
        self.remedy = ""  # for the latest line that was rejected

    def feed(self, data: bytes, now: float) -> Block | None:
        """The samples that `data` completes. `now` times those of a board that has no clock."""
        rows: list[Row] = []
        time = self._places.get("time")
        if self._last is None and "\ufffd" in data.decode(errors="replace"):
            self._reject(data)  # at a wrong baud rate, no line may ever end
        for line in self.framer.feed(data.replace(b"\r", b"\n")):
            try:
                read = self._reader.read(_decoded(line))
            except ValueError:
                self._reject(line)
                self.remedy = self._reader.remedy
                continue
            for row in read:
                rows += [row] if time is None else self._confirmed(line, row, time)
        if self._settings.steps or self._settings.sensors:
            samples = [sample for row in rows for sample in self._add_to_cycle(row)]
            return (
                self._block(*map(np.array, zip(*samples, strict=True)), now=now)
                if samples
                else None
            )
        return (
            self._block(table := np.array(rows), table[:, self._channels], now=now)
            if rows
            else None
        )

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

    def _add_to_cycle(self, row: Row) -> list[tuple[Floats, Floats]]:
        """Each sample that the row ends: its time, stage and climate as a row, and its channels."""
        sensor, step = (
            row[self._places[r]] if r in self._places else 0 for r in ("sensor", "step")
        )
        if math.isnan(sensor):
            return []
        if step >= len(self._steps):
            self._reject(f"step {step:g}".encode())
            self.remedy = f"The board has more steps than `steps = {len(self._steps)}`"
        samples = []
        for cycles in self._cycles.add(self._sensors[int(sensor)], step, row):
            absent = [[math.nan] * len(row)] * len(self._steps)
            table = np.array([cycles.get(each, absent) for each in self._sensors])
            first = np.array(next(iter(cycles.values()))[-1])
            for role in {"temperature", "humidity"} & self._places.keys():
                place = self._places[role]
                first[place] = cycle_mean(possible_climate(table[..., place].ravel(), role))
            samples.append((first, table[..., self._channels].transpose(0, 2, 1).ravel()))
        return samples

    def _block(self, table: Floats, values: Floats, *, now: float) -> Block:
        columns: dict[str, Floats] = {role: table[:, p] for role, p in self._places.items()}
        times = columns.get("time")
        if times is None:
            since = now - 1e-3 if self._last is None else self._last
            times, self._last = np.linspace(since, now, len(table) + 1)[1:], now
        self._mark_failed_reads(values)
        stages = columns["stage"].astype(np.uint8) if "stage" in columns else None
        temperature, humidity = (
            self._climate(columns[role], role) if role in columns else None
            for role in ("temperature", "humidity")
        )
        return Block(times, values, stages, temperature, humidity)

    def _climate(self, values: Floats, role: str) -> Floats:
        values = possible_climate(values, role)
        for number in self._settings.failed_reads:
            values[values == number] = np.nan
        return values

    def _mark_failed_reads(self, values: Floats) -> None:
        latest = np.vstack([self._latest, values])[1 - RUN_AT_A_CEILING :]
        mark_failed_reads(
            values,
            self._settings.failed_reads,
            lambda place: np.concatenate([self._sound[:, place], self._latest[:, place]]),
        )
        sound = np.vstack([self._sound, values])
        is_sound = np.isfinite(sound) & ~np.isin(sound, SELDOM_READINGS)
        if not is_sound.all():
            sound = np.take_along_axis(sound, is_sound.argsort(axis=0, stable=True), axis=0)
        self._sound, self._latest = sound[-_VALUES_TO_JUDGE_BY:], latest


def _decoded(line: bytes) -> str:
    """A sketch's degree sign may be in UTF-8 or in Latin-1."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("latin-1")
