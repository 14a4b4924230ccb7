"""Listens to a board, and never writes to it."""

import time

from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.serial_link import ListeningDriver


class LinesDriver(ListeningDriver[LinesSettings]):
    Settings = LinesSettings

    def open(self) -> DeviceInfo:
        self._link.open()
        self._parser = LineParser(self.settings, self.reject)
        identity = f"board {self._link.usb_serial or 'with no serial number'}"
        return DeviceInfo(identity, self.settings.channels, self.settings.unit)

    def read(self) -> Block | None:
        return self._parser.feed(self._link.read(), time.perf_counter())

    def remedy_for(self, frame: bytes) -> str:
        if not frame.isascii():
            return f"Check that the board's baud rate is {self.settings.baud}"
        return (
            f"That line has {len(self._parser.cells(frame))} cells, and `columns` lists "
            f'{len(self.settings.columns)}. Check them and `separator`; "-" skips a cell of text'
        )
