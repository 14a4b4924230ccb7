"""The `replay` driver: a recording, delivered as if its instrument were running."""

import time
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

import numpy as np
from pydantic import Field

from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import Recording, open_recording
from enose_daemon.types.model import Model
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo, Driver, DriverSettings, EndOfSamples

_LONGEST_WAIT = 0.1
_SHORTEST_WAIT = 0.01  # at high speed, samples come in blocks and not one by one
_MOST_ROWS = 2048


class ReplaySettings(DriverSettings, ReadOptions):
    path: Path
    speed: float = Field(1.0, ge=0, allow_inf_nan=False)  # times real time; 0 is flat out
    zero: bool = False  # the recording begins in clean air, whatever that reads as


class ReplayDriver(Driver[ReplaySettings]):
    """A bad file raises InputError, since opening it again would not help."""

    Settings = ReplaySettings
    live = False

    def __init__(self, settings: ReplaySettings) -> None:
        super().__init__(settings)
        self._blocks: Generator[Block | None, None, None] | None = None

    @property
    def can_wait(self) -> bool:
        return self.settings.speed == 0

    def open(self) -> DeviceInfo:
        recording = open_recording(self.settings.path, self.settings)
        steps = np.diff(next(recording.blocks()).times)
        rate = 1 / float(np.median(steps[steps > 0])) if np.any(steps > 0) else None
        self._blocks = _paced(recording.blocks(), self.settings.speed, 1 / rate if rate else 0.0)
        return DeviceInfo(recording.device or "replay", recording.channels, recording.unit, rate)

    def read(self) -> Block | None:
        if self._blocks is None:
            raise EndOfSamples
        try:
            return next(self._blocks)
        except StopIteration:
            raise EndOfSamples from None

    def close(self) -> None:
        if self._blocks is not None:
            self._blocks.close()
        self._blocks = None


def blocks_for(recording: Recording, model: Model) -> Iterator[Block]:
    """The recording's blocks with the model's channels, in its order. May raise InputError."""
    columns = model.columns_in(recording.channels, recording.unit, recording.path)
    return (block.select(columns) for block in recording.blocks())


def _paced(
    blocks: Iterable[Block], speed: float, step: float
) -> Generator[Block | None, None, None]:
    """Each sample when it falls due. Gaps are waited out, and time that goes back is one step."""
    due, last = time.monotonic(), None
    for block in blocks:
        steps = np.diff(block.times, prepend=block.times[0] if last is None else last)
        dues = due + np.cumsum(np.where(steps < 0, step, steps)) / (speed or np.inf)
        due, last, sent = dues[-1], block.times[-1], 0
        while sent < len(block):
            if (wait := dues[sent] - time.monotonic()) > 0:
                time.sleep(min(max(wait, _SHORTEST_WAIT), _LONGEST_WAIT))
            ready = min(int(np.searchsorted(dues, time.monotonic(), "right")), sent + _MOST_ROWS)
            yield block[sent:ready] if ready > sent else None
            sent = ready
