"""The JPL ENose's controller: 32 films read as an offset plus an amplified remainder."""

import re
import struct
import time
import zlib
from typing import Any

import numpy as np

from enose_sim.devices.firmware import Firmware
from enose_sim.gases import Floats

_OFFSET_OHMS, _REMAINDER_OHMS = 32.0, 0.04
_PER_KELVIN = 1e-3  # of a film's resistance
_READ_WAIT = 0.2
_KEPT_SAMPLES = 16
_COMMAND = re.compile(rb"\$(([0-9A-F]{2}) ([ -~]+))\*([0-9A-F]{8})\r?$")


def frame(tag: str, text: str) -> bytes:
    body = f"{tag} {text}"
    return f"${body}*{zlib.crc32(body.encode()):08X}\n".encode()


def packed_films(ohms: Floats, offsets: Floats) -> str:
    remainders = np.rint((ohms - offsets * _OFFSET_OHMS) / _REMAINDER_OHMS).clip(-32767, 32767)
    pairs = zip(offsets.astype(int), remainders.astype(int), strict=True)
    return b"".join(struct.pack(">Hh", *pair) for pair in pairs).hex().upper()


class JplController(Firmware):
    """`pump_stalled` and `heaters_settled` are yours to set."""

    baud = 38400
    default_channels = tuple(f"film{n + 1}" for n in range(32))
    default_period = 3.0
    pump_stalled = False
    heaters_settled = True

    @property
    def table(self) -> dict[str, Any]:
        return {"driver": "jpl", "port": self.address}

    @property
    def channels(self) -> tuple[str, ...]:
        return tuple(f"film{n + 1}" for n in range(len(self.array.channels)))

    def digitise(self, ohms: Floats) -> Floats:
        return np.rint(ohms / _REMAINDER_OHMS) * _REMAINDER_OHMS

    def boot(self) -> None:
        self.pump, self.heaters = False, 28
        self.offsets = np.zeros(len(self.array.channels))
        self.chamber.inlet = "room"
        self._known_to_host = False
        self._ohms = self.array.resistance
        self._latest = (-1, "")
        self._reading: tuple[str, int, float] | None = None

    def obey(self, command: bytes) -> None:
        match = _COMMAND.search(command)
        if match and int(match[4], 16) == zlib.crc32(match[1]):
            tag, self._reading = match[2].decode(), None
            try:
                reply = self._answer(tag, match[3].decode().split())
            except ValueError:
                reply = "ERR ARGUMENT"
            if reply:
                self.send(frame(tag, reply))

    def work(self) -> None:
        chamber = self.chamber
        # The store grows with the speed, so that a host has as long to fetch a sample as in life.
        chamber.skip(chamber.due - round(_KEPT_SAMPLES * max(chamber.speed, 1)))
        if self._reading is None:
            return
        tag, wanted, deadline = self._reading
        if wanted > self._latest[0]:
            chamber.skip(min(chamber.due, wanted + self.zero - chamber.taken))
            if chamber.due > 0:
                self._latest = self._measure()
        if wanted <= self._latest[0] or time.monotonic() > deadline:
            self.send(frame(tag, self._latest[1] if wanted <= self._latest[0] else "NONE"))
            self._reading = None

    def _answer(self, tag: str, words: list[str]) -> str | None:
        impostor = "impostor" in self._active
        if words == ["ID"]:
            self._known_to_host, self._was_impostor = True, impostor
            period = round(1000 * self.chamber.period)
            number = self.chamber.taken + max(self.chamber.due, 0) - self.zero
            return f"JPL 1 {'B002' if impostor else 'A001'} {len(self.offsets)} {period} {number}"
        if not self._known_to_host or impostor != self._was_impostor:
            return "ERR RESET"
        if len(words) == 2 and words[0] == "READ":
            self.chamber.start()
            self._reading = tag, int(words[1]), time.monotonic() + _READ_WAIT
            return None
        return self._set(words)

    def _set(self, words: list[str]) -> str:
        match words:
            case ["PUMP", "0" | "1" as state]:
                self.pump = state == "1"
            case ["HEAT", "28" | "32" | "36" as celsius]:
                self.heaters = int(celsius)
            case ["VALVE", "0" | "1" as stage]:
                self.chamber.inlet = "filter" if stage == "1" else "room"
            case ["NULL", mask]:
                films = [film for film in range(len(self.offsets)) if int(mask, 16) >> film & 1]
                self.offsets[films] = np.rint(self._ohms[films] / _OFFSET_OHMS).clip(0, 4095)
            case _:
                return "ERR COMMAND"
        return "OK"

    def _measure(self) -> tuple[int, str]:
        number = self.chamber.taken - self.zero
        sample = self.chamber.take(1)
        self._ohms = sample.values[0] * (1 + _PER_KELVIN * (self.heaters - 28))
        flags = (self.pump and not self.pump_stalled) + 2 * self.heaters_settled
        climate = f"{100 * sample.temperature[0]:.0f} {100 * sample.humidity[0]:.0f}"
        stage = int(self.chamber.inlet == "filter")
        films = packed_films(self._ohms, self.offsets)
        return number, f"SAMPLE {number} {stage} {flags} {climate} {films}"
