"""What a simulated array gives over a stretch of time."""

from dataclasses import dataclass

from enose_sim.gases import Floats


@dataclass(frozen=True)
class Samples:
    """One sample a row."""

    channels: tuple[str, ...]
    times: Floats  # seconds
    values: Floats  # in `unit`
    temperature: Floats  # degrees Celsius
    humidity: Floats  # per cent relative humidity
    unit: str = "ohm"

    def __len__(self) -> int:
        return len(self.times)
