"""Listens to a board, and never writes to it."""

import time

from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.serial_link import ListeningDriver

_LONGEST_CYCLE = 90.0  # seconds; a heater cycle often takes longer than the usual timeout


class LinesDriver(ListeningDriver[LinesSettings]):
    Settings = LinesSettings

    @property
    def patience(self) -> float:
        has_default = "timeout" not in self.settings.model_fields_set
        return _LONGEST_CYCLE if self.settings.steps and has_default else self.settings.timeout

    def open(self) -> DeviceInfo:
        self._link.open()
        self._parser = LineParser(self.settings, self.reject)
        identity = f"board {self._link.usb_serial or 'with no serial number'}"
        return DeviceInfo(identity, self.settings.channels, self.settings.unit)

    def read(self) -> Block | None:
        return self._parser.feed(self._link.read(), time.perf_counter())

    def remedy_for(self, frame: bytes) -> str:
        if "\ufffd" in frame.decode(errors="replace"):
            return f"Check that the board's baud rate is {self.settings.baud}"
        return f"{self._parser.remedy or 'That line is too long'}. `enose init` writes a config"
