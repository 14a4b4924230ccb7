"""A hobby board that prints a banner, and then one sample a line."""

from typing import Any

from enose_sim.devices.firmware import Firmware
from enose_sim.gases import Floats


class LinesBoard(Firmware):
    default_channels = tuple(f"s{n + 1}" for n in range(16))
    default_period = 1.0

    @property
    def table(self) -> dict[str, Any]:
        columns = ["time", *self.channels, "temperature", "humidity"]
        return {"driver": "lines", "port": self.address, "columns": columns, "unit": self.unit}

    def digitise(self, ohms: Floats) -> Floats:
        return ohms.round(2)

    def boot(self) -> None:
        self.send(b"\r\nGas board 1.0, warming up\r\n")

    def greet(self) -> None:
        self.boot()
        self.chamber.start()

    def work(self) -> None:
        if self.chamber.due <= 0:
            return
        samples = self.chamber.take(self.chamber.due)
        times = samples.times - self.zero * self.chamber.period
        for row, time in enumerate(times):
            cells = [*samples.values[row], samples.temperature[row], samples.humidity[row]]
            line = f"{time:.3f}," + ",".join(f"{cell:.2f}" for cell in cells)
            if "impostor" in self._active:
                line = "$GPGGA,120000,,,,,0,00,,,M,,M,,*65"
            self.send(line.encode() + b"\r\n")
