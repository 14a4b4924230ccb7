"""The controller's frames and samples, as docs/protocols.md specifies them."""

import zlib
from dataclasses import dataclass

import numpy as np

from enose_drivers.block import Floats, Stage
from enose_drivers.framing import Framer, Reject

VERSION = 1
LONGEST_FRAME = 1024
_OHMS_PER_OFFSET = 32.0
_OHMS_PER_REMAINDER = 0.04
_FULL_SCALE = 32767
_FAILED_READ = -32768
_FILM = np.dtype([("offset", ">u2"), ("remainder", ">i2")])
_PUMP_RUNNING, _HEATERS_SETTLED = 1, 2


def encode(tag: int, text: str) -> bytes:
    body = f"{tag:02X} {text}".encode()
    return b"$%s*%08X\n" % (body, zlib.crc32(body))


class ReplyParser:
    def __init__(self, reject: Reject) -> None:
        self._reject = reject
        self.framer = Framer(b"\n", LONGEST_FRAME, reject)

    def feed(self, data: bytes) -> list[tuple[int, list[str]]]:
        """The tag and the words of each intact frame that `data` completes."""
        replies = []
        for line in self.framer.feed(data):
            debris, start, frame = line.rstrip(b"\r").rpartition(b"$")
            body, _, check = frame.rpartition(b"*")
            if debris:
                self._reject(debris)
            try:
                if not start or check != b"%08X" % zlib.crc32(body):
                    raise ValueError
                tag, verb, *rest = body.decode("ascii").split(" ")
                replies.append((int(tag, 16), [verb, *rest]))
            except ValueError:
                self._reject(line)
        return replies


@dataclass(frozen=True)
class Sample:
    number: int
    stage: Stage
    pump_running: bool
    heaters_settled: bool
    temperature: float
    humidity: float
    ohms: Floats
    to_null: int  # a bit for each film whose remainder has used a quarter of its range


def decode_sample(words: list[str]) -> Sample:
    """From the words after `SAMPLE`. ValueError if they are not a sample."""
    number, stage, flags, temperature, humidity, packed = words
    films = np.frombuffer(bytes.fromhex(packed), _FILM)
    remainders = films["remainder"].astype(float)
    remainders[remainders == _FAILED_READ] = np.nan
    ohms = films["offset"] * _OHMS_PER_OFFSET + remainders * _OHMS_PER_REMAINDER
    sizes = np.abs(remainders)
    clipped = sizes == _FULL_SCALE
    ohms[clipped] = remainders[clipped] * np.inf
    return Sample(
        int(number),
        Stage(int(stage)),
        bool(int(flags) & _PUMP_RUNNING),
        bool(int(flags) & _HEATERS_SETTLED),
        int(temperature) / 100,
        int(humidity) / 100,
        ohms,
        sum(1 << film for film in np.flatnonzero(sizes > _FULL_SCALE / 4).tolist()),
    )
