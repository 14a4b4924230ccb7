"""The stream that suits a model."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from enose_daemon.stream.colocation_stream import ColocationStream
from enose_daemon.stream.continuous import ContinuousStream
from enose_daemon.stream.first_air import FirstAir
from enose_daemon.stream.outputs import Output
from enose_daemon.stream.sniff_stream import SniffStream
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.reasons import ChannelFault
from enose_drivers.block import Block


class Stream(Protocol):
    """Takes blocks whose columns are the model's channels, in its order."""

    @property
    def has_anchor(self) -> bool:
        """Whether its readings of clean air rest on verified air, which ages."""

    @property
    def verified(self) -> bool:
        """Whether it has the evidence that a reading of clean air needs."""

    @property
    def masked(self) -> Sequence[ChannelFault | None]:
        """Each channel's fault."""

    @property
    def baseline(self) -> Floats | None:
        """What the channels would read in clean air now, in raw units, if that is known."""

    def push(self, block: Block) -> list[Output]: ...

    def finish(self) -> list[Output]:
        """The samples have ended, and with them any open event."""

    def note_absence(self, seconds: float) -> None:
        """So many real seconds lie before the next sample, whatever the device's clock says."""

    def zero(self) -> list[Output]:
        """Take the present air as clean. Raises InputError if that cannot be done now."""

    def least_bounds(self) -> dict[str, float]:
        """What `below` would be straight after a zero, for the analytes whose bound ages."""

    def zero_due_in(self, limits: Mapping[str, float]) -> float | None:
        """The seconds until `below` reaches one of these limits, or None."""

    def save(self) -> dict[str, Any]: ...


def open_stream(
    model: Model,
    state: dict[str, Any] | None = None,
    quiet_interval: float = math.inf,
    filter_removes: Sequence[str] = (),
    first_air: FirstAir | None = None,
) -> Stream:
    """Raises ValueError if `state` is damaged, or does not fit the model.

    A result that needs no inference, such as clean air, is reported when it changes and every
    `quiet_interval` seconds. `filter_removes` names the analytes that reference air is free of.
    """
    if model.stream is None:
        raise InputError(
            "the model was calibrated on a table, and does not know what its responses are. "
            "Calibrate again with --response dR/R0 or --response dR"
        )
    if model.stream.kind == "sniff":
        return SniffStream(model.stream, state, quiet_interval)
    if model.stream.kind == "colocation":
        return ColocationStream(model.stream, state, first_air.age if first_air else None)
    names = {name.casefold() for name in filter_removes}
    removed = np.array([analyte.name.casefold() in names for analyte in model.analytes])
    first_air = first_air or FirstAir()
    return ContinuousStream(
        model.stream, model.channels, model.analytes, removed, first_air, state, quiet_interval
    )
