"""All that calibration learned."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.colocation import ColocationEngine, ColocationSettings
from enose_daemon.types.data import Record
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.errors import InputError
from enose_daemon.types.forward import ForwardEngine
from enose_daemon.types.scores import Scores
from enose_daemon.types.sniff import SniffSettings
from enose_daemon.types.stream import StreamSettings
from enose_drivers.names import heater_copies

Engine = Annotated[
    ForwardEngine | DiscriminantEngine | ColocationEngine, Field(discriminator="kind")
]
Settings = Annotated[
    StreamSettings | SniffSettings | ColocationSettings, Field(discriminator="kind")
]


class Model(Record):
    channels: tuple[str, ...]
    analytes: tuple[Analyte, ...]
    engine: Engine
    # None for a table whose response was not declared: such a model reads tables only.
    stream: Settings | None = None
    unit: str | None = None  # of the raw channels, where known
    device: str | None = None  # the identity of the calibrated unit, where known
    calibrated_at: float | None = None  # UTC seconds since the epoch
    scores: Scores | None = None

    @property
    def reads_responses(self) -> bool:
        """Whether one settled response, such as a table's row, is all that its engine needs."""
        return self.stream is None or (
            self.stream.kind == "continuous" and not self.stream.tracking
        )

    def columns_in(self, channels: Sequence[str], unit: str | None, source: object) -> list[int]:
        """Where each of the model's channels is among those of a file or a device."""
        if unit and self.unit and unit.casefold() != self.unit.casefold():
            raise InputError(f"{source}: channels are in {unit}, but the model's are {self.unit}")
        return columns_of(self.channels, channels, source)


def columns_of(wanted: Sequence[str], channels: Sequence[str], source: object) -> list[int]:
    places = {name.casefold(): place for place, name in enumerate(channels)}
    if not places.keys() >= (keys := {name.casefold() for name in wanted}):
        # A wavelength is 400 to one program, and 400.0 to another.
        spare = {_without_zeros(name): place for name, place in places.items() if name not in keys}
        found = {key: spare.get(_without_zeros(key)) for key in keys - places.keys()}
        places |= {key: place for key, place in found.items() if place is not None}
        # A model of one heater cycle reads the first sensor of a kit that runs one profile.
        copies = heater_copies(channels)
        if len({profile for profile, _ in copies}) == 1:
            places = next(iter(copies.values())) | places
    if missing := [name for name in wanted if name.casefold() not in places]:
        raise InputError(
            f"{source}: lacks {len(missing)} of the model's channels: {_some(missing)}. "
            f"It has {_some(channels)}. Channels match by name"
        )
    return [places[name.casefold()] for name in wanted]


def _without_zeros(name: str) -> str:
    return name.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d+", name) else name


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (", ..." if len(names) > 6 else "")
