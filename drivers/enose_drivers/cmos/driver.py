"""Asks the readout who it is, and then listens."""

import time

from enose_drivers.block import Block
from enose_drivers.cmos.protocol import HELLO, IDENTITY, Chip, MessageParser, encode
from enose_drivers.contract import DeviceInfo, Driver
from enose_drivers.serial_link import SerialLink, SerialSettings

REPLY_WAIT = 1.0
TRIES = 3  # a board that resets as its port opens misses the first


class CmosDriver(Driver[SerialSettings]):
    Settings = SerialSettings

    def __init__(self, settings: SerialSettings) -> None:
        super().__init__(settings)
        self._link = SerialLink(settings)

    def open(self) -> DeviceInfo:
        self._link.open()
        self._parser = MessageParser(self.reject)
        identity, *self._unread = self._greet()
        self._chip = chip = Chip.of(identity)
        name = f"CMOS readout {chip.serial_number:08X}"
        return DeviceInfo(name, chip.channels, "count", 1 / chip.period)

    def read(self) -> Block | None:
        messages, self._unread = self._unread or self._parser.feed(self._link.read()), []
        return self._chip.block(messages, self.reject)

    def close(self) -> None:
        self._link.close()

    def _greet(self) -> list[bytes]:
        """The identity, and the messages that came with it."""
        heard_anything = False
        for _ in range(TRIES):
            self._link.write(encode(HELLO))
            deadline = time.monotonic() + REPLY_WAIT
            while time.monotonic() < deadline:
                data = self._link.read()
                heard_anything |= bool(data)
                messages = self._parser.feed(data)
                for place, message in enumerate(messages):
                    if message.startswith(IDENTITY):
                        return messages[place:]
        raise self._link.unanswered("a CMOS readout", heard_anything)
