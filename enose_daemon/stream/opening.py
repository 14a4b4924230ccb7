"""The stream that suits a model."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from enose_daemon.stream.continuous import ContinuousStream
from enose_daemon.stream.sniff_stream import SniffStream
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model

Stream = ContinuousStream | SniffStream


def open_stream(
    model: Model,
    state: dict[str, Any] | None = None,
    quiet_interval: float = math.inf,
    filter_removes: Sequence[str] | None = None,
) -> Stream:
    """A stream for blocks whose columns are the model's channels, in its order.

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
    names = {name.casefold() for name in filter_removes or ()}
    removed = np.array([analyte.name.casefold() in names for analyte in model.analytes])
    return ContinuousStream(model.stream, model.channels, removed, state, quiet_interval)
