"""Listening to an unknown board, to find the settings of the `lines` driver that read it."""

import re
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import ValidationError

from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.columns import Column, column_for, common_unit, with_role
from enose_daemon.files.formats.captures import Capture
from enose_daemon.files.formats.lines import find_separator
from enose_daemon.files.formats.opening import open_table
from enose_daemon.files.meaning.guessing import head_numbers
from enose_daemon.files.meaning.roles import assign_roles
from enose_daemon.files.meaning.stages import find_stage_column
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.pivot import LongForm, find_long_form, refuse_sensors_in_turn
from enose_daemon.files.table import Table, shown
from enose_daemon.files.text import TextFile
from enose_daemon.types.errors import InputError
from enose_daemon.types.progress import Progress
from enose_drivers.block import Block
from enose_drivers.contract import DeviceError
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.names import IGNORED
from enose_drivers.serial_link import SerialLink, SerialSettings
from enose_drivers.text import clocks
from enose_drivers.text.lines import split_stamp, unwrapped
from enose_drivers.text.roles import Role, climate_role
from enose_drivers.text.units import SECONDS_IN, is_fahrenheit

BAUD_RATES = (115200, 9600, 57600, 38400, 19200, 230400, 460800, 921600, 74880, 4800)
# How long to wait for text after rubbish, which even the right rate gives as a board starts.
_PATIENCES = (0.5, 8.0)
_ENOUGH_SAMPLES, _ENOUGH_CYCLES, _LEAST_SAMPLES = 12, 3, 2
_SECONDS_BETWEEN_TRIES = 0.5
_MOST_BYTES = 2**18
_TEXT_LINE = re.compile(rb"(?:^|[\r\n])(?:[\t -~]|[\xc2-\xe2][\x80-\xbf]{1,2}|\xb0){2,}(?=[\r\n])")
_ROLES: tuple[Role, ...] = ("channel", "time", "stage", "temperature", "humidity")


@dataclass(frozen=True)
class Board:
    settings: LinesSettings
    samples: Block  # as the driver read them with these settings
    period: float  # seconds between samples
    left_out: Sequence[Column]


def listen(
    port: str, baud: int | None, seconds: float, options: ReadOptions, progress: Progress
) -> Board:
    """Raises InputError if the port cannot be opened, or no samples are understood in time."""
    rates = [baud or BAUD_RATES[0]] if baud or port.startswith("socket://") else BAUD_RATES
    try:
        for patience in _PATIENCES if len(rates) > 1 else [seconds]:
            for rate in rates:
                with closing(SerialLink(SerialSettings(port=port, baud=rate))) as link:
                    link.open()
                    listener = _Listener(link, {"port": port, "baud": rate}, options)
                    if board := listener.listen(seconds, patience, progress):
                        return board
    except DeviceError as error:
        raise InputError(str(error)) from error
    tried = ", ".join(map(str, rates))
    raise InputError(f"{port}: sends no text at {tried} baud. Give its rate with --baud")


class _Listener:
    def __init__(self, link: SerialLink, keys: dict[str, Any], options: ReadOptions) -> None:
        self._link, self._keys, self._options = link, keys, options
        self._arrivals: list[tuple[float, bytes]] = []
        self._data = b""

    def listen(self, seconds: float, patience: float, progress: Progress) -> Board | None:
        """None if only rubbish comes, as it does at a wrong baud rate."""
        started = tried = time.monotonic()
        while (now := time.monotonic()) < started + seconds and len(self._data) < _MOST_BYTES:
            progress(f"listening at {self._keys['baud']} baud", (now - started) / seconds)
            if data := self._link.read():
                self._arrivals.append((time.perf_counter(), data))
                self._data += data
            if not self._is_text():
                is_rubbish = not self._data.isascii() or b"\0" in self._data
                if is_rubbish and time.perf_counter() > self._arrivals[0][0] + patience:
                    return None
            elif now > tried + _SECONDS_BETWEEN_TRIES:
                tried = now
                if board := self._understood_well():
                    return board
        if not self._data:
            raise InputError(
                f"{self._link.name}: sent nothing in {seconds:g} s. Check that its sketch prints "
                "samples, or listen for longer with --seconds"
            )
        return self._understood() if self._is_text() else None

    def _is_text(self) -> bool:
        latest = self._data[-2000:]
        lines = _TEXT_LINE.findall(latest)
        return bool(lines) and (sum(map(len, lines)) > len(latest) / 2 or latest.isascii())

    def _understood_well(self) -> Board | None:
        try:
            board = self._understood()
        except InputError:
            return None
        awaits_steps = any("step" in (c.why, c.name.casefold()) for c in board.left_out)
        enough = (
            _ENOUGH_CYCLES if board.settings.steps else _ENOUGH_SAMPLES * (1 + 4 * awaits_steps)
        )
        return board if len(board.samples) >= enough else None

    def _understood(self) -> Board:
        lines = self._data.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")[:-1]
        if lines and not re.match(rb"[A-Za-z{\[]", lines[0]):
            del lines[0]  # it may be the tail of a line of numbers
        with TemporaryDirectory() as folder:
            (path := Path(folder) / "lines").write_bytes(b"\n".join([*lines, b""]))
            try:
                keys, left_out = self._keys_for(path)
                return self._tried(LinesSettings(**self._keys, **keys), left_out)
            except (InputError, ValidationError) as error:
                cause = (
                    error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
                )
                last = shown(b"".join(lines[-1:]).decode(errors="replace"))
                problem = cause.removeprefix(str(path)).lstrip(":, ")
                raise InputError(
                    f"{self._link.name}: {problem}. Its last line was {last}"
                ) from error

    def _keys_for(self, path: Path) -> tuple[dict[str, Any], list[Column]]:
        table = open_table(path, self._options)
        if role := self._role_of_rising_column(table):
            roles = {"#1": role} | self._options.roles
            table.options = self._options.model_copy(update={"roles": roles})
        columns = find_stage_column(table, assign_roles(table, _ROLES))[0]
        keys: dict[str, Any] = {"line_patterns": self._options.line_patterns}
        if form := find_long_form(table):
            columns = _with_keys(columns, form, keys)
        else:
            refuse_sensors_in_turn(table, columns)
        if clock := column_for(columns, "time"):
            keys |= self._clock_keys(table, clock)
        keys["unit"] = common_unit(with_role(columns, "channel"))
        keys["unit"] = None if "," in (keys["unit"] or "") else keys["unit"]
        keys["failed_reads"] = tuple(self._options.missing_numbers)
        if Capture(TextFile(path), self._options).layout:
            columns = [column for column in columns if column.place or column.role == "time"]
        else:
            lines = path.read_bytes().decode(errors="replace").splitlines()
            keys["separator"] = find_separator([unwrapped(split_stamp(line)[1]) for line in lines])
        keys["columns"] = list(map(_name_in_config, columns))
        left_out = [column for column in with_role(columns, "ignore") if any(column.head)]
        defaults = LinesSettings.model_fields
        return {
            key: value for key, value in keys.items() if value != defaults[key].default
        }, left_out

    @property
    def _seconds_heard(self) -> float:
        return self._arrivals[-1][0] - self._arrivals[0][0]

    def _role_of_rising_column(self, table: Table) -> Role | None:
        """With no header, a first column that rises evenly is a clock, or else counts the lines."""
        first = table.columns[0]
        steps = np.diff(head_numbers(table, first))
        if (
            first.name
            or len(steps) < _ENOUGH_SAMPLES - 2
            or steps.min() <= 0
            or np.ptp(steps) > 0.2 * steps.min()
        ):
            return None
        counts = all(cell.strip().isdecimal() for cell in first.head) and steps.max() == 1
        in_seconds = abs(self._seconds_heard / self._data.count(b"\n") - 1) < 0.2
        return "ignore" if counts and not in_seconds else "time"

    def _clock_keys(self, table: Table, clock: Column) -> dict[str, Any]:
        if clock.holds_timestamps:
            day = (clocks.timestamp_parts(clock.head[-1].strip()) or {}).get("date")
            order = day and clocks.needs_order(day) and clocks.proved_order(day)
            return {"dates": self._options.dates or order or None}
        numbers = head_numbers(table, clock)
        if clock.unit or len(numbers) < 2 or "." in "".join(clock.head):
            return {"time_unit": (clock.unit or "s").lower()}
        # The host's clock tells the unit, unless the lines came in a burst.
        heard = self._seconds_heard
        span = np.ptp(numbers) * max(1, self._data.count(b"\n") / 200)
        units = [u for u in ("s", "ms", "us") if heard / 8 < span * SECONDS_IN[u] < heard * 8]
        is_millis = np.median(np.diff(numbers)) >= 100
        return {"time_unit": units[0] if units else "ms" if is_millis else "s"}

    def _tried(self, settings: LinesSettings, left_out: list[Column]) -> Board:
        """What the driver itself makes of the lines."""
        parser = LineParser(settings, lambda _: None)
        blocks = [block for now, data in self._arrivals if (block := parser.feed(data, now))]
        if sum(map(len, blocks)) < _LEAST_SAMPLES:
            raise InputError(
                parser.remedy or "too few samples came. Listen for longer with --seconds"
            )
        samples = join_blocks(blocks)
        period = float(np.median(np.diff(samples.times)))
        period = (
            period
            if period > 0 and "time" in settings.roles
            else float(np.diff(samples.times).mean())
        )
        longest = float(np.ceil(3 * max(period, np.diff(samples.times).max())))
        if longest > settings.timeout:
            settings = settings.model_copy(update={"timeout": longest})
        return Board(settings, samples, period, left_out)


def _with_keys(columns: list[Column], form: LongForm, keys: dict[str, Any]) -> list[Column]:
    """The columns with the roles that a line for each sensor or step gives them. Adds to `keys`."""
    roles: dict[int, Role] = {c.place: "ignore" for c in with_role(columns, "channel")}
    roles |= {column.place: "channel" for column in form.values}
    if form.step:
        roles[form.step.place] = "step"
        keys["steps"] = 1 + max(int(cell) for cell in form.step.head if cell.strip().isdecimal())
    for column in form.sensors[:1]:
        roles[column.place] = "sensor"
        names = list(dict.fromkeys(cell.strip() for cell in column.head))
        keys["sensors"] = sorted(names, key=int) if all(map(str.isdecimal, names)) else names
    return [replace(column, role=roles.get(column.place, column.role)) for column in columns]


def _name_in_config(column: Column) -> str:
    if column.role == "temperature" and is_fahrenheit(column.unit or column.name):
        return "tempF"
    if column.role == "channel" or column.role == climate_role(column.name):
        return column.name
    return IGNORED if column.role == "ignore" else column.role
