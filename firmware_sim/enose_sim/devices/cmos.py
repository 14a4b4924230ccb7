"""A CMOS readout: several sensor types, many copies of each, streamed as binary frames."""

import struct
import zlib
from typing import Any

import numpy as np

from enose_sim.devices.firmware import Firmware
from enose_sim.gases import Floats

_SERIAL_NUMBER = 0x00C0FFEE  # its C0 needs an escape in every frame
_TRIMMED_COUNTS = 30000


def frame(message: bytes) -> bytes:
    escapes = {0xC0: b"\xdb\xdc", 0xDB: b"\xdb\xdd"}
    body = message + zlib.crc32(message).to_bytes(4, "little")
    return b"\xc0" + b"".join(escapes.get(byte, bytes([byte])) for byte in body) + b"\xc0"


def sample_message(
    chip: int, number: int, temperature: float, humidity: float, counts: Floats
) -> bytes:
    climate = round(100 * temperature), round(100 * humidity)
    return struct.pack("<cIIhH", b"S", chip, number, *climate) + counts.astype("<u2").tobytes()


class CmosReadout(Firmware):
    unit = "count"
    delimiter = b"\xc0"
    default_types = 8
    default_channels = tuple(f"t{t + 1}c{c + 1}" for t in range(8) for c in range(5))
    default_period = 0.5

    @property
    def table(self) -> dict[str, Any]:
        return {"driver": "cmos", "port": self.address}

    @property
    def channels(self) -> tuple[str, ...]:
        types, copies = self._shape
        return tuple(f"t{t + 1}c{c + 1}" for t in range(types) for c in range(copies))

    def digitise(self, ohms: Floats) -> Floats:
        counts = np.rint(_TRIMMED_COUNTS * ohms / self.array.resistance.round(-3))
        return np.where(counts >= 0xFFFE, 0xFFFF, np.maximum(counts, 0))

    def boot(self) -> None:
        self._identify()

    def obey(self, command: bytes) -> None:
        if command == frame(b"H")[1:-1]:
            self._identify()
            self.chamber.start()

    def work(self) -> None:
        if self.chamber.due <= 0:
            return
        first = self.chamber.taken - self.zero
        samples = self.chamber.take(self.chamber.due)
        for row, counts in enumerate(self.digitise(samples.values)):
            climate = samples.temperature[row], samples.humidity[row]
            self.send(frame(sample_message(self._chip, first + row, *climate, counts)))

    @property
    def _shape(self) -> tuple[int, int]:
        return self.array.types, len(self.array.channels) // self.array.types

    @property
    def _chip(self) -> int:
        return _SERIAL_NUMBER + ("impostor" in self._active)

    def _identify(self) -> None:
        microseconds = round(self.chamber.period * 1e6)
        self.send(frame(struct.pack("<cBIBHI", b"I", 1, self._chip, *self._shape, microseconds)))
