"""Moves samples from the device to the files, and the valves with the exposures."""

import time
from dataclasses import replace

import numpy as np

from enose_daemon.bench.guides import Guide
from enose_daemon.bench.run_files import RunFiles, SniffFiles
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block, Stage
from enose_drivers.connection import Connection
from enose_drivers.contract import EndOfSamples
from enose_drivers.notices import Connected, Lost

SAVE_SECONDS = 1.0


class BenchRun:
    def __init__(
        self, connection: Connection, files: RunFiles, guide: Guide, valves: bool, purge: float
    ) -> None:
        self.connection, self.files, self.guide = connection, files, guide
        self.now = 0.0  # seconds since the first sample, by the device's clock
        self.latest: Floats | None = None
        self.clean: Floats | None = None  # the last sample before the latest exposure
        self.trouble: str | None = None
        self.exhausted = False
        self._valves, self._purge = valves, purge
        self._has_valves = False
        self._stage: Stage | None = None
        self._origin = self._save_at = 0.0
        self._purge_until = -1.0
        if valves:
            connection.set_stage(Stage.REFERENCE)  # from the first sample on

    def step(self) -> list[str]:
        """Take what the device has sent, and return what the user should hear of it."""
        news = []
        try:
            items = self.connection.poll()
        except EndOfSamples:
            self.exhausted, items = True, []
        for item in items:
            if isinstance(item, Block):
                self._take(item)
                continue
            if isinstance(item, Lost) and not self.files.samples:
                raise InputError(f"nothing was recorded: {item}")
            if isinstance(item, Lost | Connected):
                self.trouble = str(item) if isinstance(item, Lost) else None
            news.append(str(item))
        if time.monotonic() >= self._save_at:
            self._save_at = time.monotonic() + SAVE_SECONDS
            known = self.files.log_trouble
            self.files.save(self.exposures())
            if self.files.log_trouble and not known:
                news.append(f"{self.files.log_trouble}. Close it if it is open. The run goes on")
        return news

    def exposures(self) -> list[Exposure]:
        """On the recording's clock."""

        def placed(offset: float | None) -> float:
            return round(self._origin + (offset or 0.0), 6)

        rows = self.guide.exposures(self.now)
        return [replace(row, start=placed(row.start), end=placed(row.end)) for row in rows]

    def close(self) -> None:
        """Leaves the sensors in reference air."""
        if self._has_valves:
            self.connection.set_stage(Stage.REFERENCE)
        self.connection.close()
        self.files.finish(self.exposures())

    def _take(self, block: Block) -> None:
        assert self.connection.info
        if not self.files.samples:
            self._origin, self.clean = float(block.times[0]), block.values[0]
        self.now, self.latest = float(block.times[-1]) - self._origin, block.values[-1]
        # These samples were taken before whatever the guide asks for now.
        stage = Stage.REFERENCE if self._stage is None else self._stage
        self._follow_the_guide()
        if isinstance(self.files, SniffFiles):
            if block.stages is None:
                block = replace(block, stages=np.full(len(block), stage, np.uint8))
        elif self._has_valves:
            # Reference air stands for clean air here, and the log says when.
            block = replace(block, stages=None)
        self.files.add(block, self.connection.info)

    def _follow_the_guide(self) -> None:
        stage = Stage.PURGE if self.now < self._purge_until else Stage.REFERENCE
        if self.guide.present(self.now):
            stage = Stage.SAMPLE
            self._purge_until = self.now + self._purge
        if stage == self._stage:
            return
        self._stage = stage
        if stage == Stage.SAMPLE:
            self.clean = self.latest
        if self._valves:
            self._has_valves |= self.connection.set_stage(stage)
