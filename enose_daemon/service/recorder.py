"""Raw samples to rotating MCAP files within a quota, on a thread that nothing waits for."""

import re
import threading
import time
from contextlib import suppress
from pathlib import Path

from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.mcap import McapWriter
from enose_daemon.service.handoff import Handoff
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

FOLDER_NAME = "recordings"
BATCH_SECONDS = 2.0
FILES_IN_QUOTA = 10
LARGEST_FILE = 64e6
LONGEST_FILE_SECONDS = 24 * 3600.0

# The number keeps the names in order whatever the clock does.
_OUR_FILE = re.compile(r"\d{8}-\w+\.mcap")


class Recorder:
    """`trouble` says why samples are being lost, for as long as they are."""

    def __init__(self, folder: Path, quota_bytes: float, info: DeviceInfo) -> None:
        self.trouble: str | None = None
        self._files = RotatingFiles(folder, quota_bytes, info)
        self._blocks: Handoff[Block] = Handoff()
        self._dropped = self._closing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def add(self, block: Block, can_wait: bool) -> None:
        if can_wait and self._blocks.full:
            self._wake.set()
            self._blocks.wait_until_empty(BATCH_SECONDS)
        if self._blocks.full:
            self._dropped, self.trouble = True, "the disk is too slow"
        else:
            self._blocks.put(block)

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        self._thread.join(timeout=10)

    def _run(self) -> None:
        last = False
        while not last:
            self._wake.wait(BATCH_SECONDS)
            self._wake.clear()
            last = self._closing
            if blocks := self._blocks.take():
                self._write(blocks)
        self._files.close()

    def _write(self, blocks: list[Block]) -> None:
        dropped, self._dropped = self._dropped, False
        try:
            self._files.write(join_blocks(blocks))
        except OSError as error:
            self._files.close()
            self.trouble = f"{self._files.folder}: {error.strerror}"
        else:
            self.trouble = self.trouble if dropped else None


class RotatingFiles:
    def __init__(self, folder: Path, quota_bytes: float, info: DeviceInfo) -> None:
        self.folder = folder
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
        self.folder.mkdir(exist_ok=True)
        files = sorted(file for file in self.folder.iterdir() if _OUR_FILE.fullmatch(file.name))
        number = int(files[-1].name[:8]) + 1 if files else 1
        used = 0
        for file in reversed(files):
            used += file.stat().st_size
            if used > self._closed_bytes:
                file.unlink()
        name = f"{number:08}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}.mcap"
        self._writer = McapWriter(self.folder / name, self._info)
        self._close_at, self._has_samples = time.monotonic() + LONGEST_FILE_SECONDS, False
        return self._writer
