"""What the channels read at one moment, and the response of later values against that."""

import numpy as np
from pydantic import Field

from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.state import State
from enose_daemon.types.data import Floats
from enose_daemon.types.stream import Response


class Level(State):
    """It is in raw units and keeps its climate, so it outlives a model and its climate slopes."""

    values: Floats
    climate: Floats
    clock: float
    # How far the climate has moved in the time that the sensors need to follow it.
    climate_swing: Floats = Field(default_factory=lambda: np.zeros(CLIMATE_COLUMNS))
    # The response that sensors have kept, since this moment, of gases that are gone.
    retained: Floats | None = None


def scale_of(values: Floats, response: Response) -> Floats:
    """The raw units in one unit of response."""
    return np.abs(values) if response == "dR/R0" else np.ones_like(values)


def response_of(values: Floats, baseline: Floats, response: Response) -> Floats:
    return (values - baseline) / np.abs(baseline) if response == "dR/R0" else values - baseline


def shifted(values: Floats, change: Floats, response: Response) -> Floats:
    """The values after drift or climate. For dR/R0 those are logarithms, in which they add."""
    return values * np.exp(change) if response == "dR/R0" else values + change


def change_between(before: Floats, after: Floats, response: Response) -> Floats:
    """The inverse of `shifted`."""
    return np.log(after / before) if response == "dR/R0" else after - before
