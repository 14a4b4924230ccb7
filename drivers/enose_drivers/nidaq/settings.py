"""The inputs, the circuit in front of them, and the valves."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, model_validator

from enose_drivers.block import Floats
from enose_drivers.contract import DriverSettings
from enose_drivers.names import Names

Terminals = Literal["RSE", "NRSE", "DIFF", "PSEUDO_DIFF"]  # in order of preference


class InputLoad(NamedTuple):
    """An input that acts on its source as a resistor to a fixed voltage."""

    ohms: float
    volts: float


# These have a resistor network in front of the multiplexer. Most other cards are over 1 GΩ.
INPUT_LOADS = dict.fromkeys(("USB-6008", "USB-6009"), InputLoad(144e3, 1.4))
_VOLTS_ERROR, _LOAD_TOLERANCE = 0.015, 0.02


class Divider(BaseModel):
    """The input is `gain * (excitation * R / (R + series_ohms) - bias)` for a film of R ohms."""

    model_config = DriverSettings.model_config

    series_ohms: PositiveFloat | tuple[PositiveFloat, ...]
    excitation: PositiveFloat
    bias: float = 0.0
    gain: PositiveFloat = 1.0
    buffered: bool | None = None
    input_ohms: PositiveFloat | None = None
    input_volts: float = 0.0

    def load_on(self, card: str) -> InputLoad | None:
        """Return what the input of this model of card adds to the circuit, if anything."""
        if self.input_ohms:
            return InputLoad(self.input_ohms, self.input_volts)
        amplified = self.gain != 1 or self.bias != 0
        buffered = amplified if self.buffered is None else self.buffered
        return None if buffered else INPUT_LOADS.get(card.removeprefix("NI "))

    def ohms(self, volts: Floats, load: InputLoad | None = None) -> Floats:
        """Return each film's resistance, which is infinite if no current can be seen in it."""
        across_film = volts / self.gain + self.bias
        series = np.asarray(self.series_ohms)
        amps = (self.excitation - across_film) / series
        if load:
            into_load = (across_film - load.volts) / load.ohms
            error = _VOLTS_ERROR * (1 / series + 1 / load.ohms) + _LOAD_TOLERANCE * abs(into_load)
            amps = np.where(amps - into_load > error, amps - into_load, 0)
        return np.divide(across_film, amps, out=np.full(amps.shape, np.inf), where=amps > 0)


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
    terminals: Terminals | None = None  # None is the first that each input offers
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
