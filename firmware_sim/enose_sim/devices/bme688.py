"""A board with one BME688, which prints a line for each step of its heater's cycle."""

from typing import Any

import numpy as np

from enose_sim.devices.lines import LinesBoard
from enose_sim.films import FilmArray
from enose_sim.gases import Floats

# Bosch's standard profile: each step's heater temperature, and its length in units of 140 ms.
_CELSIUS = np.array([320, 100, 100, 100, 200, 200, 200, 320, 320, 320])
_SECONDS = 0.14 * np.array([5, 2, 10, 30, 5, 5, 5, 5, 5, 5])
_HEADER = (
    b"TimeStamp(ms), Temperature(deg C), Pressure(Pa), Humidity(%), "
    b"Gas resistance(ohm), Status, Gas index"
)


class Bme688Board(LinesBoard):
    """Each step answers as a film of the array does, but falls in gas as a metal oxide does."""

    default_channels = tuple(f"step{step}" for step in range(len(_SECONDS)))
    default_period = float(_SECONDS.sum())

    @classmethod
    def default_array(cls, gases: Any = 4, **physics: Any) -> FilmArray:
        oxide = {"response": 0.3, "noise": 5e-4, "drift": 5e-3, "time_constant": 15.0}
        return super().default_array(gases, **oxide | physics)

    @property
    def table(self) -> dict[str, Any]:
        columns = ["time", "temperature", "-", "humidity", "gas", "-", "step"]
        keys = {"columns": columns, "time_unit": "ms", "steps": len(_SECONDS), "unit": self.unit}
        return {"driver": "lines", "port": self.address, **keys}

    def digitise(self, ohms: Floats) -> Floats:
        in_clean_air = 1.5e5 * np.exp((320 - _CELSIUS) / 55)
        return (in_clean_air * self.array.resistance / ohms).round(2)

    def boot(self) -> None:
        self.send(b"\r\n" + _HEADER + b"\r\n")

    def work(self) -> None:
        if self.chamber.due <= 0:
            return
        samples = self.chamber.take(self.chamber.due)
        # A cycle ends at its sample's time, and the first began with the board.
        ends = samples.times - (self.zero - 1) * self.chamber.period
        before_end = (1 - _SECONDS.cumsum() / _SECONDS.sum()) * self.chamber.period
        for row, end in enumerate(ends):
            climate = f"{samples.temperature[row]:.2f}, 99870.00, {samples.humidity[row]:.2f}"
            for step, ohms in enumerate(self.digitise(samples.values[row])):
                line = f"{1000 * (end - before_end[step]):.0f}, {climate}, {ohms:.2f}, B0, {step}"
                self.send(line.encode() + b"\r\n")
