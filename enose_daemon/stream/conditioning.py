"""From raw samples to bins that are free of spikes and of the climate. No feedback."""

import numpy as np

from enose_daemon.stream.bins import CLIMATE_COLUMNS, Binner, climate_of, stages_of
from enose_daemon.stream.ring import Bins
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block

SPIKE_SIGMAS = 8.0
# Sums of equal samples differ in their last bits.
LEAST_MOVE = 1e-12


class Conditioner(State):
    binner: Binner = Binner()
    tail: Floats | None = None  # the last two bins
    climate: Floats = np.full(CLIMATE_COLUMNS, np.nan)
    # Summed change by change, so that it stays continuous under a new model.
    climate_response: Floats | None = None

    def push(self, block: Block, settings: StreamSettings) -> Bins | None:
        binned = self.binner.push(block, settings.step)
        if not len(binned):
            return None
        return self.condition(binned, settings)

    def condition(self, binned: Block, settings: StreamSettings) -> Bins:
        values, moved = self._despike(binned.values, settings)
        climate = np.zeros((len(binned), CLIMATE_COLUMNS))
        if settings.climate.any():
            climate, response = self._follow_climate(binned, settings)
            values = _without(values, response, settings)
        elif self.climate_response is not None:
            values = _without(values, self.climate_response, settings)
        return Bins(binned.times, values, moved, climate, stages_of(binned))

    def to_raw(self, values: Floats, settings: StreamSettings) -> Floats:
        """What the device would read for `values`, in the present climate."""
        if self.climate_response is None:
            return values
        return _without(values, -self.climate_response, settings)

    def _despike(self, values: Floats, settings: StreamSettings) -> tuple[Floats, Bools]:
        """Hold back a jump for one bin. A spike is gone by then, and a real rise goes on."""
        tail = values[[0, 0]] if self.tail is None else self.tail
        series = np.concatenate([tail, values])
        self.tail = series[-2:].copy()
        before = series[1:-1]
        jumps = np.abs(series[1:] - series[:-1])
        size = np.abs(before)
        moved = jumps[1:] > LEAST_MOVE * size
        allowed = 2 * jumps[:-1]
        allowed += SPIKE_SIGMAS * settings.noise * (size if settings.response == "dR/R0" else 1)
        spikes = jumps[1:] > allowed
        return np.where(spikes, before, values) if spikes.any() else values, moved

    def _follow_climate(self, binned: Block, settings: StreamSettings) -> tuple[Floats, Floats]:
        climate = np.concatenate([self.climate[None], climate_of(binned)])
        rows = np.where(np.isfinite(climate), np.arange(len(climate))[:, None], 0)
        held = np.take_along_axis(climate, np.maximum.accumulate(rows), axis=0)
        changes = np.diff(held, axis=0)
        response = np.cumsum(np.where(np.isfinite(changes), changes, 0), axis=0) @ settings.climate
        if self.climate_response is not None:
            response += self.climate_response
        self.climate, self.climate_response = held[-1], response[-1]
        return held[1:], response


def scale_of(level: Floats, settings: StreamSettings) -> Floats:
    """Raw units for one unit of response."""
    return np.abs(level) if settings.response == "dR/R0" else np.ones_like(level)


def _without(values: Floats, response: Floats, settings: StreamSettings) -> Floats:
    return values * np.exp(-response) if settings.response == "dR/R0" else values - response
