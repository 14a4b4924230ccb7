"""Runs the pump, the heaters, the filter valve and the offsets, and fetches each sample."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from enose_drivers.block import Block, Stage
from enose_drivers.contract import DeviceError, DeviceInfo, Driver
from enose_drivers.jpl.protocol import VERSION, Sample, decode_sample
from enose_drivers.jpl.session import Session
from enose_drivers.serial_link import SerialLink, SerialSettings
from enose_drivers.valves import Valves


class JplSettings(SerialSettings):
    baud: int = Field(38400, gt=0, lt=2**31)
    heaters: Literal[28, 32, 36] = 28  # degrees Celsius
    filter_every: float = Field(12600.0, gt=0)
    filter_for: float = Field(900.0, ge=0)

    @model_validator(mode="after")
    def _leaves_time_to_watch(self) -> Self:
        if self.filter_for >= self.filter_every:
            raise ValueError("filter_for must be less than filter_every, or no air is ever watched")
        return self


class JplDriver(Driver[JplSettings]):
    Settings = JplSettings

    def __init__(self, settings: JplSettings) -> None:
        super().__init__(settings)
        self._link = SerialLink(settings)
        watching = settings.filter_every - settings.filter_for
        self._valves = Valves([(Stage.SAMPLE, watching), (Stage.REFERENCE, settings.filter_for)])

    def open(self) -> DeviceInfo:
        self._link.open()
        self._session = Session(self._link, self.reject)
        serial_number = self._identify()
        self._session.ask(f"HEAT {self.settings.heaters}")
        self._session.ask("PUMP 1")
        self._stage: Stage | None = None
        self._switch(self._valves.stage_at(self._next * self._period))
        self._session.ask(f"NULL {(1 << self._films) - 1:X}")
        channels = tuple(f"film{number + 1}" for number in range(self._films))
        return DeviceInfo(f"JPL ENose {serial_number}", channels, "ohm", 1 / self._period)

    def read(self) -> Block | None:
        sample = self._fetch()
        if sample is None:
            return None
        if not sample.pump_running:
            raise DeviceError("the pump has stalled, so no air reaches the films. Check the inlet")
        self._next = sample.number + 1
        self._switch(self._valves.stage_at(self._next * self._period))
        if sample.to_null:
            self._session.ask(f"NULL {sample.to_null:X}")
        # A film's resistance follows its temperature, which would be taken for gas.
        ohms = sample.ohms if sample.heaters_settled else np.full(self._films, np.nan)
        return Block(
            np.array([sample.number * self._period]),
            ohms[None],
            np.array([sample.stage], np.uint8),
            np.array([sample.temperature]),
            np.array([sample.humidity]),
        )

    def set_stage(self, stage: Stage) -> bool:
        """There is one valve, so a purge is filtered air too."""
        self._valves.held = Stage.SAMPLE if stage == Stage.SAMPLE else Stage.REFERENCE
        self._switch(self._valves.held)
        return True

    def close(self) -> None:
        self._link.close()

    def _identify(self) -> str:
        match self._session.ask("ID"):
            case ["JPL", version, *_] if version != str(VERSION):
                raise DeviceError(
                    f"the controller speaks protocol {version}, and this driver {VERSION}. "
                    "Update enose"
                )
            case ["JPL", _, serial_number, *numbers] if _are_counts(numbers):
                self._films, milliseconds, self._next = map(int, numbers)
                self._period = milliseconds / 1000
                return serial_number
        raise DeviceError(f"what answers on {self._link.name} is no JPL controller. Check `port`")

    def _fetch(self) -> Sample | None:
        verb, *words = self._session.ask(f"READ {self._next}")
        if verb == "NONE":
            return None
        try:
            sample = decode_sample(words)
            if verb == "SAMPLE" and len(sample.ohms) == self._films and sample.number >= self._next:
                return sample
        except ValueError:
            pass
        self.reject(" ".join([verb, *words]).encode())
        return None

    def _switch(self, stage: Stage) -> None:
        if stage != self._stage:
            self._session.ask(f"VALVE {stage.value}")
            self._stage = stage


def _are_counts(words: list[str]) -> bool:
    """A number of films, a period and a sample's number."""
    if len(words) != 3 or not all(map(str.isdigit, words)):
        return False
    return 0 < int(words[0]) <= 64 and 0 < int(words[1]) < 2**32 and int(words[2]) < 2**32
