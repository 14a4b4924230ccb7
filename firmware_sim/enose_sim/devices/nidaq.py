"""A 16-bit DAQ card with films in dividers on its inputs, and two valves on its digital lines."""

import time
from typing import Any

import numpy as np

from enose_sim.chamber import Chamber
from enose_sim.devices.ni_server import DaqmxError, NiServer
from enose_sim.emulator import Emulator
from enose_sim.gases import Floats

_EXCITATION, _BIAS, _GAIN = 10.0, 5.0, 10.0
_VOLTS_PER_STEP = 20 / 2**16
_OVERRUN, _TIMED_OUT, _REMOVED = -200279, -200284, -200045


class DaqCard(Emulator):
    """What the hardware does. `NiServer` is the part that nidaqmx talks to."""

    default_channels = tuple(f"ai{n}" for n in range(16))
    default_period = 0.1
    # TCP's own checks hide line noise and cut frames from gRPC.
    faults = ("late", "overflow", "reset", "silence", "unplug", "impostor")
    product = "USB-6341"
    terminals: tuple[str, ...] = ("RSE", "NRSE", "Diff")

    def __init__(self, chamber: Chamber, port: int | None = None) -> None:
        super().__init__(chamber)
        self.series_ohms = self.array.resistance.round(-2)
        self._buffer = np.empty((0, len(self.channels)))
        self._capacity = 0
        self._was_impostor = False
        self.valve_lines = (False, False)  # they outlast every task
        self._server = NiServer(self, port or 0)

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self._server.port}"

    @property
    def table(self) -> dict[str, Any]:
        circuit = {"excitation": _EXCITATION, "bias": _BIAS, "gain": _GAIN}
        return {
            "driver": "nidaq",
            "server": self.address,
            "inputs": f"Dev1/ai0:{len(self.channels) - 1}",
            "channels": list(self.channels),
            "rate": round(1 / self.chamber.period, 6),
            "valves": "Dev1/port0/line0:1",
            "divider": {**circuit, "series_ohms": self.series_ohms.tolist()},
        }

    def close(self) -> None:
        self._server.close()

    def digitise(self, ohms: Floats) -> Floats:
        across_film = self._volts(ohms) / _GAIN + _BIAS
        return self.series_ohms * across_film / (_EXCITATION - across_film)

    @property
    def serial_number(self) -> int:
        return 0x01A2B3C4 + ("impostor" in self._active)

    def misbehave(self, running: bool) -> float:
        """Raise what an injected fault does to a call, or return how long it delays the reply."""
        with self._lock:
            impostor = "impostor" in self._active
            swapped, self._was_impostor = impostor != self._was_impostor, impostor
            if "unplug" in self._active or (running and (self._strikes("reset") or swapped)):
                raise DaqmxError(_REMOVED, "The device was removed or reset.")
            return self.late_by if self._strikes("late") else 0.0

    def start(self, rate: float, capacity: int) -> None:
        with self._lock:
            chamber = self.chamber
            chamber.skip(chamber.due)
            if abs(rate * chamber.period - 1) > 1e-6:
                chamber.taken, chamber.period = (
                    int(chamber.now * rate) + bool(chamber.taken),
                    1 / rate,
                )
            chamber.start()
            # It grows with the speed, so that a host has as long to empty it as in life.
            self._capacity = round(capacity * max(chamber.speed, 1))
            self._buffer = self._buffer[:0]

    def waiting(self) -> int:
        with self._lock:
            if "silence" in self._active:
                return 0
            count = len(self._buffer) + max(self.chamber.due, 0)
            if count > self._capacity or self._strikes("overflow"):
                self._capacity = 0
                raise DaqmxError(_OVERRUN, "The application is not keeping up with the hardware.")
            return count

    def read(self, count: int, timeout: float) -> Floats:
        deadline = time.monotonic() + timeout
        if self.chamber.speed > 1:
            time.sleep(0.01)  # samples are always waiting, so the client would spin
        while self.waiting() < count:
            if time.monotonic() > deadline:
                raise DaqmxError(_TIMED_OUT, "The samples requested have not yet been acquired.")
            time.sleep(min(max(self.chamber.wait_for(count - len(self._buffer)), 0.002), 0.1))
        with self._lock:
            self._acquire()
            volts, self._buffer = self._buffer[:count], self._buffer[count:]
            return volts

    def set_valves(self, sample: bool, purge: bool, running: bool) -> None:
        with self._lock:
            if running:
                self._acquire()
            self.valve_lines = sample, purge
            self.chamber.inlet = "room" if sample and not purge else "clean"

    def _acquire(self) -> None:
        if (due := self.chamber.due) > 0:
            self._buffer = np.vstack([self._buffer, self._volts(self.chamber.take(due).values)])

    def _volts(self, ohms: Floats) -> Floats:
        volts = _GAIN * (_EXCITATION * ohms / (ohms + self.series_ohms) - _BIAS)
        return np.rint(volts / _VOLTS_PER_STEP).clip(-32768, 32767) * _VOLTS_PER_STEP


class LoadingCard(DaqCard):
    """A USB-6009 wired straight to the dividers. `open_films` are the inputs whose film is broken.

    Its manual draws each input as 127 kΩ into 30.9 kΩ to 2.5 V and 39.2 kΩ to ground.
    """

    product = "USB-6009"
    terminals = ("RSE", "Diff")
    open_films: tuple[int, ...] = ()

    @property
    def table(self) -> dict[str, Any]:
        divider = {"excitation": 5.0, "series_ohms": self.series_ohms.tolist()}
        return super().table | {"divider": divider}

    def _volts(self, ohms: Floats) -> Floats:
        load_ohms, load_volts = 127e3 + 1 / (1 / 30.9e3 + 1 / 39.2e3), 2.5 * 39.2 / (30.9 + 39.2)
        films = 1 / ohms
        films[..., self.open_films] = 0
        volts = (5.0 / self.series_ohms + load_volts / load_ohms) / (
            1 / self.series_ohms + 1 / load_ohms + films
        )
        step = 20 / 2**13
        return np.rint(volts / step) * step
