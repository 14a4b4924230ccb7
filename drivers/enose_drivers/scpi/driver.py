"""Sets up a resistance scan, and asks for one at each interval."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pyvisa

from enose_drivers.block import Block
from enose_drivers.contract import DeviceError, DeviceInfo, Driver
from enose_drivers.scpi.scan import parse_scan
from enose_drivers.scpi.settings import ScpiSettings

_WAIT = 0.2
_LONGEST_READING = 64
_ERROR_QUEUE = 20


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
            identity = self._identify()
            self._configure()
        channels = settings.channels or tuple(f"ch{number}" for number in self._numbers)
        return DeviceInfo(identity, channels, "ohm")

    def read(self) -> Block | None:
        wait = self._due - time.monotonic()
        time.sleep(min(max(wait, 0), _WAIT))
        if wait > _WAIT:
            return None
        asked = time.monotonic()
        self._due = max(self._due + self.settings.interval, asked + self.settings.interval / 2)
        with self._failing_as_lost():
            reply = self._ask("READ?")
        try:
            ohms, stamp = parse_scan(reply, self._numbers, self.settings.timestamps)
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
            with suppress(pyvisa.Error, OSError):
                scanner.close()

    def _connect(self) -> None:
        settings = self.settings
        try:
            self._scanner = pyvisa.ResourceManager(settings.library).open_resource(
                settings.resource,
                open_timeout=round(1000 * settings.timeout),
                timeout=1000 * settings.timeout,
                read_termination="\n",
                write_termination="\n",
            )
        except Exception as error:  # PyVISA-py raises a bare Exception for a host it cannot reach
            raise DeviceError(
                f"cannot open {settings.resource}: {' '.join(str(error).split())}. "
                "Check `resource`; `pyvisa-info` lists what each kind of link needs"
            ) from error

    def _identify(self) -> str:
        fields = self._ask("*IDN?").decode("ascii", "replace").strip().split(",")
        if len(fields) != 4 or not fields[0][:1].isalpha():
            raise DeviceError(
                f"what answers at {self.settings.resource} is no SCPI instrument. Check `resource`"
            )
        identity = " ".join(field.strip() for field in fields[:3])
        if "keithley" in identity.casefold():
            raise DeviceError(f"{identity} speaks another dialect. This driver needs a 34970A's")
        return identity

    def _configure(self) -> None:
        settings = self.settings
        inputs = f"(@{settings.inputs})"
        commands = [
            "ABOR;*RST;*CLS",
            f"CONF:RES {settings.range_ohms:G},{inputs}",
            f"SENS:RES:NPLC {settings.nplc:G},{inputs}",
            f"ROUT:SCAN {inputs}",
        ]
        if settings.timestamps:
            commands += ["FORM:READ:TIME ON", "FORM:READ:TIME:TYPE ABS", "FORM:READ:CHAN ON"]
        for command in commands:
            self._scanner.write(command)
        errors = []
        for _ in range(_ERROR_QUEUE):
            error = self._ask("SYST:ERR?").decode("ascii", "replace").strip()
            if error.startswith(("+0,", "0,")):
                break
            errors.append(error)
        if errors:
            raise DeviceError(
                f"the scanner refused its setup: {errors[0]!r}. "
                "Check `inputs` against its cards, and `range_ohms` and `nplc`"
            )

    def _ask(self, query: str) -> bytes:
        self._scanner.write(query)
        longest = 256 + _LONGEST_READING * len(self._numbers)
        return self._scanner.read_bytes(longest, break_on_termchar=True)

    @contextmanager
    def _failing_as_lost(self) -> Iterator[None]:
        try:
            yield
        except (pyvisa.Error, OSError) as error:
            raise DeviceError(
                f"no answer from {self.settings.resource}: {str(error).rstrip('.')}. "
                "Check its power and address, or raise `timeout` if a scan takes longer"
            ) from error
