"""Records raw samples in batches, on a thread that no live device waits for."""

import threading
from pathlib import Path
from typing import Any

from enose_daemon.files.blocks import join_blocks
from enose_daemon.service.config import Config
from enose_daemon.service.handoff import Handoff
from enose_daemon.service.rotation import RotatingFiles
from enose_drivers.block import Block
from enose_drivers.contract import Driver
from enose_drivers.notices import Connected, Notice

FOLDER_NAME = "recordings"
BATCH_SECONDS = 2.0


class Recorder:
    """`trouble` says why samples are being lost, for as long as they are."""

    def __init__(self, config: Config, driver: Driver[Any]) -> None:
        self.trouble: str | None = None
        self._folder = config.state_dir / FOLDER_NAME
        self._quota_bytes = config.storage.recordings_mb * 1e6
        for _, source in driver.settings:
            if isinstance(source, Path) and source.resolve().is_relative_to(self._folder.resolve()):
                self._quota_bytes = 0  # a replay must not push out the files that it is reading
        self._can_wait = driver.can_wait
        self._blocks: Handoff[Block] = Handoff()
        self._dropped = self._closing = False
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def take(self, arrival: Block | Notice) -> None:
        if self._thread and isinstance(arrival, Block):
            self._add(arrival)
        elif self._quota_bytes and not self._thread and isinstance(arrival, Connected):
            files = RotatingFiles(self._folder, self._quota_bytes, arrival.info)
            self._thread = threading.Thread(
                target=self._run, args=[files], name="recorder", daemon=True
            )
            self._thread.start()

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread:
            self._thread.join(timeout=30)

    def _add(self, block: Block) -> None:
        if self._can_wait:
            self._wake.set()
            self._blocks.wait_until_empty(30)
        if self._blocks.full:
            self._dropped, self.trouble = True, "the disk is too slow"
        else:
            self._blocks.put(block)

    def _run(self, files: RotatingFiles) -> None:
        last = False
        while not last:
            self._wake.wait(BATCH_SECONDS)
            self._wake.clear()
            last = self._closing
            if blocks := self._blocks.take():
                self._write(files, blocks)
        files.close()

    def _write(self, files: RotatingFiles, blocks: list[Block]) -> None:
        dropped, self._dropped = self._dropped, False
        try:
            files.write(join_blocks(blocks))
        except Exception as error:  # the next batch tries again, in a new file
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            self.trouble = f"{self._folder}: {cause}"
            files.close()
        else:
            self.trouble = self.trouble if dropped else None
