"""From raw samples to bins that are free of spikes. There is no feedback here."""

import numpy as np

from enose_daemon.stream.bins import CLIMATE_COLUMNS, Binner, climate_of, stages_of
from enose_daemon.stream.ring import Bins
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block

# A jump of this many standard deviations is never noise.
SPIKE_SIGMAS = 8.0
# Sums of equal samples differ in their last bits.
LEAST_MOVE = 1e-12


class Conditioner(State):
    binner: Binner = Binner()
    tail: Floats | None = None  # the last two bins
    climate: Floats = np.full(CLIMATE_COLUMNS, np.nan)  # the last that was read

    def push(self, block: Block, settings: StreamSettings) -> Bins | None:
        binned = self.binner.push(block, settings.step)
        return self.condition(binned, settings) if len(binned) else None

    def condition(self, binned: Block, settings: StreamSettings) -> Bins:
        values, moved = self._despike(binned.values, settings)
        return Bins(binned.times, values, moved, self._hold_climate(binned), stages_of(binned))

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

    def _hold_climate(self, binned: Block) -> Floats:
        """Temperature and humidity, with the last good value in place of a failed read."""
        if binned.temperature is None and binned.humidity is None:
            return np.broadcast_to(self.climate, (len(binned), CLIMATE_COLUMNS))
        climate = np.concatenate([self.climate[None], climate_of(binned)])
        rows = np.where(np.isfinite(climate), np.arange(len(climate))[:, None], 0)
        held = np.take_along_axis(climate, np.maximum.accumulate(rows), axis=0)
        self.climate = held[-1]
        return held[1:]
