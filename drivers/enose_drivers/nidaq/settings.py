"""The inputs, the circuit in front of them, and the valves."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, model_validator

from enose_drivers.block import Floats
from enose_drivers.contract import DriverSettings
from enose_drivers.names import Names


class Divider(BaseModel):
    """The input is `gain * (excitation * R / (R + series_ohms) - bias)` for a film of R ohms."""

    model_config = DriverSettings.model_config

    series_ohms: PositiveFloat | tuple[PositiveFloat, ...]
    excitation: PositiveFloat
    bias: float = 0.0
    gain: PositiveFloat = 1.0

    def ohms(self, volts: Floats) -> Floats:
        across_film = volts / self.gain + self.bias
        across_series = np.maximum(self.excitation - across_film, 0)
        with np.errstate(divide="ignore"):  # an open film is infinite
            return np.asarray(self.series_ohms) * across_film / across_series


class Cycle(BaseModel):
    """Seconds of each stage of a sniff."""

    model_config = DriverSettings.model_config

    reference: float = Field(30.0, ge=0)
    sample: PositiveFloat = 60.0
    purge: float = Field(110.0, ge=0)


class NidaqSettings(DriverSettings):
    inputs: str
    channels: Names = ()
    rate: float = Field(10.0, gt=0, le=1e7)
    range_volts: PositiveFloat = 10.0
    terminals: Literal["RSE", "NRSE", "DIFF", "PSEUDO_DIFF"] = "RSE"
    server: str | None = None  # host:port of NI's gRPC device server; None is the local runtime
    divider: Divider | None = None
    valves: str | None = None  # two digital lines: the sample valve, then the purge valve
    cycle: Cycle | None = None
    timeout: PositiveFloat = 5.0

    @model_validator(mode="after")
    def _cycle_has_valves(self) -> Self:
        if self.cycle and not self.valves:
            raise ValueError('a cycle needs valves, such as "Dev1/port0/line0:1"')
        return self
