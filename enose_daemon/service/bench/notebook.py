"""The two files of a bench run. Both can be used at any moment, however the process ends."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from enose_daemon.files.atomic import write_atomically
from enose_daemon.files.errors import explaining
from enose_daemon.files.mcap import McapWriter
from enose_daemon.files.writing import RecordingWriter, csv_line
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo

COLUMNS = ("start", "end", "analyte", "concentration", "unit")


class Notebook:
    """Nothing is created before the first sample, and nothing that exists is replaced."""

    def __init__(self, recording: Path, log: Path) -> None:
        if (
            recording.suffix.lower() not in (".csv", ".mcap")
            or recording.resolve() == log.resolve()
        ):
            raise InputError(f"{recording}: a recording needs a .csv or .mcap file of its own")
        for path in recording, log:
            if path.exists():
                raise InputError(f"{path}: exists, and a bench run is never replaced. Name another")
            if not os.access(path.parent, os.W_OK):
                raise InputError(f"{path}: its folder does not exist, or cannot be written")
        self.recording, self.log = recording, log
        self.samples = 0
        self._open_files = ExitStack()
        self._logged: list[Exposure] | None = None

    def add(self, block: Block, info: DeviceInfo) -> None:
        with explaining(self.recording, "write"):
            if not self.samples:
                self._open(info)
            self._writer.write(block)
        self.samples += len(block)

    def save(self, exposures: Sequence[Exposure]) -> None:
        """The samples go first, so that the log never tells of any that are missing."""
        if not self.samples:
            return
        with explaining(self.recording, "write"):
            self._flush()
        if exposures != self._logged:
            rows = ([getattr(each, column) for column in COLUMNS] for each in exposures)
            with explaining(self.log, "write"):
                write_atomically(self.log, b"".join(map(csv_line, [COLUMNS, *rows])))
            self._logged = list(exposures)

    def close(self) -> None:
        with explaining(self.recording, "write"):
            self._open_files.close()

    def _open(self, info: DeviceInfo) -> None:
        self._writer: McapWriter | RecordingWriter
        if self.recording.suffix.lower() == ".mcap":
            self._writer = self._open_files.enter_context(McapWriter(self.recording, info))
            self._flush = self._writer.flush
        else:
            file = self._open_files.enter_context(self.recording.open("xb"))
            self._writer, self._flush = RecordingWriter(file, info.channels, info.unit), file.flush
