"""Sets up a resistance scan, and asks for one at each interval."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyvisa
from pyvisa.constants import ControlFlow, Parity

from enose_drivers.block import Block
from enose_drivers.contract import DeviceError, DeviceInfo, Driver
from enose_drivers.scpi.dialects import dialect_of
from enose_drivers.scpi.settings import ScpiSettings

_WAIT = 0.2
_LONGEST_READING = 64
_STALE_REPLIES = 2
_DEVICE_CLEAR = b"\x03"  # on RS-232
_NEEDS_EXTRA = ("GPIB", "USB")


class ScpiDriver(Driver[ScpiSettings]):
    """Replies carry no tag, so after one is late or damaged, only a new session is safe."""

    Settings = ScpiSettings

    def __init__(self, settings: ScpiSettings) -> None:
        super().__init__(settings)
        self._numbers = settings.numbers
        self._scanner: Any = None
        self._first_stamp: float | None = None
        self._due = 0.0

    def open(self) -> DeviceInfo:
        settings = self.settings
        with self._failing_as_lost():
            self._connect()
            self._clear()
            maker, model, serial_number = self._identify()
            self._dialect = dialect_of(maker, model)(settings)
            for command in ["ABOR;*RST;*CLS", *self._dialect.setup()]:
                self._command(command)
        self.cautions = []
        if not serial_number.strip("0"):
            serial_number = settings.serial_number or serial_number
            if not settings.serial_number:
                self.cautions.append(
                    f"the {model} reports no serial number, so it cannot be told from another. "
                    "Give the one on its label as `serial_number`"
                )
        channels = settings.channels or tuple(f"ch{number}" for number in self._numbers)
        return DeviceInfo(f"{maker} {model} {serial_number}", channels, "ohm")

    def read(self) -> Block | None:
        wait = self._due - time.perf_counter()
        time.sleep(min(max(wait, 0), _WAIT))
        if wait > _WAIT:
            return None
        asked = time.perf_counter()  # on Windows, `monotonic` ticks only every 16 ms
        self._due = max(self._due + self.settings.interval, asked + self.settings.interval / 2)
        with self._failing_as_lost():
            reply = self._ask("READ?")
        try:
            ohms, stamp = self._dialect.parse(reply)
        except ValueError as error:
            self.reject(reply)
            raise DeviceError("a damaged reply from the scanner. Check the cable") from error
        if stamp is None:
            return Block(np.array([asked]), ohms[None])
        self._first_stamp = self._first_stamp or stamp
        return Block(np.array([stamp - self._first_stamp]), ohms[None])

    @property
    def patience(self) -> float:
        return self.settings.timeout + self.settings.interval

    def close(self) -> None:
        scanner, self._scanner = self._scanner, None
        if scanner is not None:
            with suppress(Exception):
                scanner.close()

    def _connect(self) -> None:
        settings = self.settings
        try:
            self._scanner = scanner = pyvisa.ResourceManager(settings.library).open_resource(
                settings.resource,
                open_timeout=round(1000 * settings.timeout),
                timeout=1000 * settings.timeout,
                read_termination="\n",
                write_termination="\r\n" if settings.is_serial else "\n",
            )
            if isinstance(scanner, pyvisa.resources.SerialInstrument):
                scanner.baud_rate = settings.baud
                scanner.flow_control = ControlFlow[settings.flow_control]
                if settings.parity != "none":
                    scanner.data_bits, scanner.parity = 7, Parity[settings.parity]
        except Exception as error:  # PyVISA-py raises a bare Exception for a host it cannot reach
            remedy = "`pyvisa-info` lists what each kind of link needs"
            if settings.library == "@py" and settings.resource.upper().startswith(_NEEDS_EXTRA):
                remedy = (
                    'GPIB and USB need `pip install ".[visa]"` in the checkout, '
                    'or a vendor\'s VISA with library = "@ivi"'
                )
            raise DeviceError(
                f"cannot open {settings.resource}: {' '.join(str(error).split()).rstrip('.')}. "
                f"Check `resource`; {remedy}"
            ) from error

    def _clear(self) -> None:
        """End a scan that is under way, and drop its reply. Only a new socket does so by itself."""
        if self.settings.is_serial:
            self._scanner.write_raw(_DEVICE_CLEAR)
        elif not self.settings.resource.upper().endswith("SOCKET"):
            with suppress(pyvisa.VisaIOError):  # PyVISA-py cannot clear every kind of link
                self._scanner.clear()

    def _identify(self) -> list[str]:
        """Return the maker, the model and the serial number."""
        self._scanner.write("*IDN?")
        for _ in range(1 + _STALE_REPLIES):
            reply = self._read().decode("ascii", "replace").strip()
            fields = [field.strip() for field in reply.split(",")]
            if len(fields) == 4 and reply[0].isalpha():
                return fields[:3]
            if not (self.settings.is_serial and reply.isascii()):
                break
        raise DeviceError(
            f"what answers at {self.settings.resource} is no SCPI instrument. "
            f"Check {self._serial_keys}`resource`"
        )

    def _command(self, command: str) -> None:
        """Waiting for each verdict keeps a 34970A's 128 characters of input from overflowing."""
        self._scanner.write(command)
        error = self._ask("SYST:ERR?").decode("ascii", "replace").strip()
        if not error.startswith(("+0,", "0,")):
            raise DeviceError(
                f"the scanner refused {command}: {error!r}. "
                "Check `inputs` against its cards, and `range_ohms` and `nplc`"
            )

    @property
    def _serial_keys(self) -> str:
        keys = "`baud`, `parity` and `flow_control` against its front panel, and "
        return keys if self.settings.is_serial else ""

    def _ask(self, query: str) -> bytes:
        self._scanner.write(query)
        return self._read()

    def _read(self) -> bytes:
        longest = 256 + _LONGEST_READING * len(self._numbers)
        return self._scanner.read_bytes(longest, break_on_termchar=True)

    @contextmanager
    def _failing_as_lost(self) -> Iterator[None]:
        try:
            yield
        except DeviceError:
            raise
        except Exception as error:  # such as RuntimeError from HiSLIP, and ValueError from USB
            raise DeviceError(
                f"no answer from {self.settings.resource}: {str(error).rstrip('.')}. "
                f"Check {self._serial_keys}its power and address, "
                "or raise `timeout` if a scan takes longer"
            ) from error
