"""A folder of MCAP files that stays within a quota."""

import re
import time
from contextlib import suppress
from pathlib import Path

from enose_daemon.files.mcap import McapWriter
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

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
