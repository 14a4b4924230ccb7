"""Records raw samples in batches, on a thread that no live device waits for."""

import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.mcap import McapWriter
from enose_daemon.service.config import Config
from enose_daemon.service.handoff import Handoff
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo, Driver
from enose_drivers.notices import Connected, Notice

FOLDER_NAME = "recordings"
BATCH_SECONDS = 2.0
FILES_IN_QUOTA = 10
LARGEST_FILE = 64e6
LONGEST_FILE_SECONDS = 24 * 3600.0

# The number keeps the names in order whatever the clock does.
_OUR_FILE = re.compile(r"\d{8}-\w+\.mcap")


class RotatingFiles:
    def __init__(self, folder: Path, quota_bytes: float, info: DeviceInfo) -> None:
        self._folder = folder
        self._info = info
        self._file_bytes = min(quota_bytes / FILES_IN_QUOTA, LARGEST_FILE)
        self._closed_bytes = quota_bytes - 2 * self._file_bytes  # the open one may overshoot
        self._writer: McapWriter | None = None
        self._close_at = 0.0
        self._has_samples = False

    def write(self, block: Block) -> None:
        rows = max(1, int(self._file_bytes / 2 / (8 * (block.values.shape[1] + 4))))
        for first in range(0, len(block), rows):
            writer = self._writer or self._open()
            writer.write(block[first : first + rows])
            writer.flush()
            self._has_samples = True
            if writer.size >= self._file_bytes or time.monotonic() > self._close_at:
                self.close()

    def close(self) -> None:
        if writer := self._writer:
            self._writer = None
            with suppress(OSError):  # what was flushed stays readable
                writer.close()
            if not self._has_samples:  # or a full disk would gather an empty file for each try
                with suppress(OSError):
                    writer.path.unlink()

    def _open(self) -> McapWriter:
        self._folder.mkdir(exist_ok=True)
        files = sorted(file for file in self._folder.iterdir() if _OUR_FILE.fullmatch(file.name))
        number = int(files[-1].name[:8]) + 1 if files else 1
        used = 0
        for file in reversed(files):
            used += file.stat().st_size
            if used > self._closed_bytes:
                with suppress(PermissionError):  # on Windows, while a program has it open
                    file.unlink()
        name = f"{number:08}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.mcap"
        self._writer = McapWriter(self._folder / name, self._info)
        self._close_at, self._has_samples = time.monotonic() + LONGEST_FILE_SECONDS, False
        return self._writer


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
