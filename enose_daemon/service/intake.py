"""From a device's blocks to outputs that wait for their results."""

import math
from typing import Any

from enose_daemon.service.backlog import Backlog, restore_outputs
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState
from enose_daemon.service.work import PackedModel
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import Reading
from enose_daemon.types.model import Model
from enose_daemon.types.result import invalid
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

QUIET_SECONDS = 10.0  # of sample time, between readings of clean air


class Intake:
    """The stream, with the device that its baseline belongs to."""

    def __init__(self, setup: Setup, saved: SavedState) -> None:
        """Raises ValueError if `saved` is damaged, or does not fit the model."""
        self.identity = saved.device
        self.info: DeviceInfo | None = None
        self._columns: list[int] = []
        self._open(setup, saved.stream)
        self.backlog = Backlog()
        self.backlog.add(restore_outputs(saved.backlog), self.served)
        if self.backlog:  # these still count for events and alarms, but the air has moved on
            self.interrupt("starting")

    def use(self, setup: Setup) -> None:
        """Carry on under a new model. If this raises, nothing has changed."""
        columns = self._columns_of(setup.model, self.info) if self.info else []
        self._open(setup, self.stream.save())
        self._columns = columns

    def connect(self, info: DeviceInfo) -> None:
        self._columns = self._columns_of(self.model, info)
        self.info, self.identity = info, info.identity

    def push(self, block: Block) -> None:
        self.backlog.add(self.stream.push(block.select(self._columns)), self.served)

    def interrupt(self, reason: str) -> None:
        """Say, after the readings so far, that there will be none for a while."""
        self.backlog.add([Reading(math.nan, invalid(reason))], self.served)

    def finish(self) -> None:
        self.backlog.add(self.stream.finish(), self.served)

    def save(self) -> dict[str, Any]:
        stream = self.stream.save()
        return {"device": self.identity, "stream": stream, "backlog": self.backlog.save()}

    def _open(self, setup: Setup, state: dict[str, Any] | None) -> None:
        self.stream = open_stream(setup.model, state, QUIET_SECONDS, setup.config.filter_removes)
        self.model, self.served = setup.model, PackedModel(setup.model)

    @staticmethod
    def _columns_of(model: Model, info: DeviceInfo) -> list[int]:
        return model.columns_in(info.channels, info.unit, f"the device ({info.identity})")
