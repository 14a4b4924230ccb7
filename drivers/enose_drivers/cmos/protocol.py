"""The readout's frames, as docs/protocols.md specifies them: SLIP around a CRC-32."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from enose_drivers.block import Block
from enose_drivers.contract import DeviceError
from enose_drivers.framing import Framer, Reject

VERSION = 1
HELLO, IDENTITY, SAMPLE = b"H", b"I", b"S"
MOST_SENSORS = 4096
_LONGEST_FRAME = 2 * (2 * MOST_SENSORS + 17)  # with every byte escaped
_IDENTITY = struct.Struct("<cBIBHI")
_FAILED_READ, _FULL_SCALE = 0xFFFE, 0xFFFF


def encode(message: bytes) -> bytes:
    frame = message + struct.pack("<I", zlib.crc32(message))
    return b"\xc0" + frame.replace(b"\xdb", b"\xdb\xdd").replace(b"\xc0", b"\xdb\xdc") + b"\xc0"


class MessageParser:
    def __init__(self, reject: Reject) -> None:
        self._reject = reject
        self.framer = Framer(b"\xc0", _LONGEST_FRAME, reject, mid_frame=True)

    def feed(self, data: bytes) -> list[bytes]:
        """The intact messages that `data` completes."""
        messages = []
        for escaped in self.framer.feed(data):
            frame = escaped.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
            message = frame[:-4]
            if message and zlib.crc32(message) == int.from_bytes(frame[-4:], "little"):
                messages.append(message)
            else:
                self._reject(escaped)
        return messages


@dataclass(frozen=True)
class Chip:
    """What an identity message says, and so how to read this chip's samples."""

    serial_number: int
    types: int
    copies: int
    period: float

    @classmethod
    def of(cls, message: bytes) -> "Chip":
        if message[1:2] != bytes([VERSION]):
            raise DeviceError(
                f"the readout speaks protocol {int.from_bytes(message[1:2])}, "
                f"and this driver {VERSION}. Update enose"
            )
        if len(message) == _IDENTITY.size:
            _, _, serial_number, types, copies, microseconds = _IDENTITY.unpack(message)
            if 0 < types * copies <= MOST_SENSORS and microseconds:
                return cls(serial_number, types, copies, microseconds / 1e6)
        raise DeviceError(
            f"the readout's identity {message.hex()} is not valid. Check its firmware"
        )

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(f"t{t + 1}c{c + 1}" for t in range(self.types) for c in range(self.copies))

    def block(self, messages: list[bytes], reject: Reject) -> Block | None:
        """The samples among these messages. DeviceError if one is from another chip."""
        head = [("kind", "S1"), ("chip", "<u4"), ("number", "<u4"), ("t", "<i2"), ("rh", "<u2")]
        layout = np.dtype([*head, ("counts", "<u2", (self.types * self.copies,))])
        ours = SAMPLE + struct.pack("<I", self.serial_number)
        samples = []
        for message in messages:
            if message.startswith(ours) and len(message) == layout.itemsize:
                samples.append(message)
            elif message.startswith(ours):
                reject(message)
            elif message[:1] == SAMPLE or (message[:1] == IDENTITY and Chip.of(message) != self):
                raise DeviceError("another device has taken the readout's place. Check the cable")
        if not samples:
            return None
        table = np.frombuffer(b"".join(samples), layout)
        counts = table["counts"]
        values = counts.astype(float)
        for code, meaning in ((0, -np.inf), (_FULL_SCALE, np.inf), (_FAILED_READ, np.nan)):
            values[counts == code] = meaning
        times = table["number"] * self.period
        return Block(times, values, None, table["t"] / 100, table["rh"] / 100)
