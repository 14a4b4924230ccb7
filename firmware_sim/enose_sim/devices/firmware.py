"""The main loop of a device on a byte stream, and the faults of its line."""

import random
import sys
import threading
import time
from abc import abstractmethod
from typing import ClassVar

from enose_sim.chamber import Chamber
from enose_sim.emulator import OVERFLOW_SAMPLES, Emulator
from enose_sim.wires import Tcp, Wire

_SHORTEST_NAP, _LONGEST_NAP = 0.002, 0.02
_LONGEST_COMMAND = 1 << 14
_GARBLE = bytes(0x80 | (byte * 37 + 11) % 64 for byte in range(256))


def _make_wire(port: int | None) -> Wire:
    if port is not None or sys.platform == "win32":
        return Tcp(port or 0)
    from enose_sim.devices.terminal import Pty

    return Pty()


class Firmware(Emulator):
    """With a `port`, or on Windows, it listens on TCP. Otherwise it is a serial port."""

    baud: ClassVar[int] = 115200
    delimiter: ClassVar[bytes] = b"\n"

    def __init__(self, chamber: Chamber, port: int | None = None) -> None:
        super().__init__(chamber)
        self.wire = _make_wire(port)
        self.zero = 0  # the number of the first sample since the last reset
        self._random = random.Random(chamber.array.seed)
        self._heard = b""
        self._held, self._held_until = b"", 0.0
        # Wall seconds from each opening of the link to the first sample, and what is printed then.
        self.warm_up, self.warm_up_text = 0.0, b""
        self._warm_at = 0.0
        self._closing = False
        self.boot()
        self._thread = threading.Thread(target=self._run, name="emulator", daemon=True)
        self._thread.start()

    @property
    def address(self) -> str:
        return self.wire.address

    def close(self) -> None:
        self._closing = True
        self._thread.join()
        self.wire.close()

    def boot(self) -> None:
        """Take the state of a device that was just switched on."""

    def greet(self) -> None:
        """A client has opened the link."""

    def obey(self, command: bytes) -> None:
        """One frame has come from the host."""

    @abstractmethod
    def work(self) -> None:
        """Send whatever is due."""

    def send(self, frame: bytes) -> None:
        if not self.wire.runs_at(self.baud):
            frame = frame.translate(_GARBLE)
        elif self._strikes("noise"):
            place = self._random.randrange(1, len(frame) - 2)
            burst = bytes(self._random.choices(range(0x80, 0xC0), k=4))
            frame = frame[:place] + burst + frame[place + 1 :]
        elif self._strikes("cut"):
            frame = frame[: len(frame) // 2]
        elif self._strikes("late"):
            self._held_until = time.monotonic() + self.late_by
        if "silence" not in self._active:
            self._held += frame

    def _run(self) -> None:
        while not self._closing:
            nap = self.chamber.wait_for(1) or _LONGEST_NAP
            self.wire.wait(min(max(nap, _SHORTEST_NAP), _LONGEST_NAP))
            with self._lock:
                self._listen()
                if self._strikes("reset"):
                    self.chamber.skip(self.chamber.due)
                    self.zero = self.chamber.taken
                    self.boot()
                if self.chamber.due > 0 and self._strikes("overflow"):
                    self.chamber.skip(OVERFLOW_SAMPLES)
                if time.monotonic() >= self._warm_at:
                    self.work()
                else:
                    self.chamber.skip(self.chamber.due)
                    self._held += self.warm_up_text
                if time.monotonic() >= self._held_until:
                    self.wire.send(self._held)
                    self._held = b""

    def _listen(self) -> None:
        if "unplug" in self._active:
            self.wire.unplug()
        else:
            self.wire.plug()
        connections = self.wire.connections
        data = self.wire.receive()
        if self.wire.connections > connections:
            self._heard, self._warm_at = b"", time.monotonic() + self.warm_up
            self.greet()
        if not self.wire.runs_at(self.baud):
            self.send(data)  # at the wrong rate, each side hears the other as rubbish
        elif "silence" not in self._active:
            *commands, rest = (self._heard + data).split(self.delimiter)
            self._heard = rest[-_LONGEST_COMMAND:]
            for command in filter(None, commands):
                self.obey(command)
