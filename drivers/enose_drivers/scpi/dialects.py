"""Each family of scanners' commands for a resistance scan, and its reply to `READ?`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby

import numpy as np

from enose_drivers.block import Floats
from enose_drivers.contract import DeviceError
from enose_drivers.scpi.settings import ScpiSettings

_NO_READING = 9.8e37
_NOT_A_NUMBER = 9.905e37  # 9.9e37 is an overload, and 9.91e37 is SCPI's NaN


class Dialect(ABC):
    def __init__(self, settings: ScpiSettings) -> None:
        self.settings, self.numbers = settings, settings.numbers
        self.ranges = _ranges(self.numbers)

    @abstractmethod
    def setup(self) -> list[str]:
        """Return the commands after which each `READ?` makes one scan."""

    @abstractmethod
    def parse(self, reply: bytes) -> tuple[Floats, float | None]:
        """Return ohms in the order of `inputs`, and the scanner's time if the reply has one.

        Raises ValueError if the reply is damaged.
        """

    def _table(self, reply: bytes, cells: int) -> Floats:
        table = np.array([float(cell) for cell in reply.split(b",")])
        if not reply.endswith(b"\n") or not np.isfinite(table).all():
            raise ValueError("not a whole scan")
        return table.reshape(len(self.numbers), cells)

    def _ohms(self, readings: Floats, scanned: Floats | None) -> Floats:
        """The scan is in ascending order. `scanned` are its channels, if the reply names them."""
        if scanned is not None and scanned.tolist() != sorted(self.numbers):
            raise ValueError("not a scan of these channels")
        ohms = readings[np.argsort(np.argsort(self.numbers))]
        sizes = np.abs(ohms)
        ohms[sizes >= _NO_READING] *= np.inf
        ohms[sizes > _NOT_A_NUMBER] = np.nan
        return ohms


class Keysight34970(Dialect):
    def setup(self) -> list[str]:
        settings = self.settings
        commands = ["SYST:REM"] if settings.is_serial else []
        for inputs in self.ranges:
            commands += [
                f"CONF:RES {settings.range_ohms:G},(@{inputs})",
                f"SENS:RES:NPLC {settings.nplc:G},(@{inputs})",
            ]
        commands.append(f"ROUT:SCAN (@{','.join(self.ranges)})")
        if settings.timestamps:
            commands += ["FORM:READ:TIME ON", "FORM:READ:TIME:TYPE ABS", "FORM:READ:CHAN ON"]
        return commands

    def parse(self, reply: bytes) -> tuple[Floats, float | None]:
        if not self.settings.timestamps:
            return self._ohms(self._table(reply, 1)[:, 0], None), None
        table = self._table(reply, 8)  # the value, six fields of date and time, and the channel
        if np.abs(table[0, 1:7]).max() > 9999:
            raise ValueError("not a time")
        year, month, day, hour, minute = map(int, table[0, 1:6])
        time = datetime(year, month, day, hour, minute, tzinfo=UTC).timestamp() + table[0, 6]
        return self._ohms(table[:, 0], table[:, 7]), time


class Keithley2700(Dialect):
    """Its timer starts again every 28 hours, so the host times its scans."""

    def setup(self) -> list[str]:
        settings = self.settings
        # Readings left in the buffer would lock out a `READ?` of several samples.
        commands = ["INIT:CONT OFF", "TRAC:CLE", "FORM:ELEM READ,CHAN"]
        for inputs in self.ranges:
            commands += [
                f"SENS:FUNC 'RES',(@{inputs})",
                f"SENS:RES:RANG {settings.range_ohms:G},(@{inputs})",
                f"SENS:RES:NPLC {settings.nplc:G},(@{inputs})",
            ]
        return [
            *commands,
            "TRIG:SOUR IMM",
            "TRIG:COUN 1",
            f"SAMP:COUN {len(self.numbers)}",
            f"ROUT:SCAN (@{','.join(self.ranges)})",
            "ROUT:SCAN:TSO IMM",
            "ROUT:SCAN:LSEL INT",
        ]

    def parse(self, reply: bytes) -> tuple[Floats, float | None]:
        table = self._table(reply, 2)
        return self._ohms(table[:, 0], table[:, 1]), None


def dialect_of(maker: str, model: str) -> type[Dialect]:
    """Choose by the reply to `*IDN?`. Other makers' scanners mostly follow the 34970A."""
    if "keithley" not in maker.casefold():
        return Keysight34970
    if re.search(r"\b27(00|01|50)\b", model):
        return Keithley2700
    raise DeviceError(
        f"{maker} {model} speaks another dialect. "
        "This driver needs a Keysight 34970A's or a Keithley 2700's"
    )


def _ranges(numbers: Sequence[int]) -> list[str]:
    """Write channels as ascending ranges, which keeps each command short."""
    ranges = []
    for _, members in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in members)
        ranges.append(f"{first}:{rest[-1]}" if rest else str(first))
    return ranges
