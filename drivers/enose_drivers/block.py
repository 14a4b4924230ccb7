"""The samples that a device or a recording delivers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Stage(IntEnum):
    """Which air the sensors are in."""

    SAMPLE = 0
    REFERENCE = 1
    PURGE = 2


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive samples, one a row.

    `times` are seconds on the device's own clock. In `values`, NaN is a failed read and an
    infinity is off the converter's scale. With no `stages`, every sample is of the watched air.
    """

    times: Floats
    values: Floats
    stages: NDArray[np.uint8] | None = None
    temperature: Floats | None = None  # degrees Celsius
    humidity: Floats | None = None  # per cent relative humidity

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice) -> "Block":
        return Block(
            self.times[rows],
            self.values[rows],
            None if self.stages is None else self.stages[rows],
            None if self.temperature is None else self.temperature[rows],
            None if self.humidity is None else self.humidity[rows],
        )

    def select(self, columns: Sequence[int]) -> "Block":
        """These channels only, in this order."""
        if list(columns) == list(range(self.values.shape[1])):
            return self
        return replace(self, values=self.values[:, columns])
