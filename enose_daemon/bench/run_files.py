"""The files of a bench run. They can be used at any moment, however the process ends."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np

from enose_daemon.files.atomic import write_atomically
from enose_daemon.files.mcap import McapWriter
from enose_daemon.files.writing import RecordingWriter, csv_line
from enose_daemon.types.errors import InputError, explaining
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block, Stage
from enose_drivers.contract import DeviceInfo

Rows = list[tuple[object, ...]]


class RunFiles:
    """One recording and its log. Neither is made before the first sample, or ever replaced."""

    def __init__(self, recording: Path, log: Path) -> None:
        is_own = recording.resolve() != log.resolve()
        if recording.suffix.lower() not in (".csv", ".mcap") or not is_own:
            raise InputError(f"{recording}: a recording needs a .csv or .mcap file of its own")
        for path in recording, log:
            if path.exists():
                raise InputError(f"{path}: exists, and a bench run is never replaced. Name another")
            if not os.access(path.parent, os.W_OK):
                raise InputError(f"{path}: its folder does not exist, or cannot be written")
        self.recording, self.log = recording, log
        self.samples = 0
        self.log_trouble: str | None = None
        self._open_files = ExitStack()
        self._writer: McapWriter | RecordingWriter | None = None
        self._logged: Rows = []

    def add(self, block: Block, info: DeviceInfo) -> None:
        with explaining(self.recording, "write"):
            (self._writer or self._open(info)).write(block)
        self.samples += len(block)

    def save(self, exposures: Sequence[Exposure]) -> None:
        """Write the samples first, so that the log never tells of any that are missing.

        A log that cannot be replaced, as on Windows while Excel has it open, sets `log_trouble`.
        """
        if not self._writer:
            return
        with explaining(self.recording, "write"):
            self._flush()
        if (rows := self._rows(exposures)) == self._logged:
            return
        try:
            write_atomically(self.log, b"".join(map(csv_line, rows)))
            self._logged, self.log_trouble = rows, None
        except OSError as error:
            self.log_trouble = f"{self.log}: cannot write it: {error.strerror}"

    def finish(self, exposures: Sequence[Exposure]) -> None:
        """Save and close. If the log still cannot be replaced, it gets a name beside it."""
        try:
            self.save(exposures)
            if self.log_trouble:
                self.log = self.log.with_stem(f"{self.log.stem}-{time.strftime('%Y%m%dT%H%M%S')}")
                self.save(exposures)
        finally:
            self._close()
        if self.log_trouble:
            raise InputError(self.log_trouble)

    def _close(self) -> None:
        self._writer = None
        with explaining(self.recording, "write"):
            self._open_files.close()

    def left_out(self, exposures: Sequence[Exposure]) -> list[Exposure]:
        """Those that the log cannot hold."""
        return []

    def _rows(self, exposures: Sequence[Exposure]) -> Rows:
        rows = [(e.start, e.end, e.analyte, e.concentration, e.unit) for e in exposures]
        return [("start", "end", "analyte", "concentration", "unit"), *rows]

    def _open(self, info: DeviceInfo) -> McapWriter | RecordingWriter:
        if self.recording.suffix.lower() == ".mcap":
            self._writer = self._open_files.enter_context(McapWriter(self.recording, info))
            self._flush = self._writer.flush
        else:
            file = self._open_files.enter_context(self.recording.open("xb"))
            self._writer, self._flush = RecordingWriter(file, info.channels, info.unit), file.flush
        return self._writer


class SniffFiles(RunFiles):
    """A numbered file for each sniff. The next begins when the reference air is back."""

    def __init__(self, recording: Path, log: Path) -> None:
        self._name, self._stage = recording, int(Stage.REFERENCE)
        self._finished: list[tuple[float, Path]] = []  # each with the time of its end
        super().__init__(self._next_path(), log)

    def add(self, block: Block, info: DeviceInfo) -> None:
        assert block.stages is not None
        before = np.r_[self._stage, block.stages[:-1]]
        returns = np.flatnonzero((block.stages == Stage.REFERENCE) & (before != Stage.REFERENCE))
        for first, stop in pairwise([*sorted({0, *returns.tolist()}), len(block)]):
            if first in returns:
                self._close()
                self._finished.append((float(block.times[first]), self.recording))
                self.recording = self._next_path()
            super().add(block[first:stop], info)
        self._stage = int(block.stages[-1])

    def left_out(self, exposures: Sequence[Exposure]) -> list[Exposure]:
        logged = {each for rows in self._labelled(exposures).values() for each in rows}
        return [each for each in exposures if each not in logged]

    def _rows(self, exposures: Sequence[Exposure]) -> Rows:
        rows = [
            (os.path.relpath(path, self.log.parent), each.analyte, each.concentration, each.unit)
            for path, own in self._labelled(exposures).items()
            for each in own
        ]
        return [("recording", "analyte", "concentration", "unit"), *rows]

    def _labelled(self, exposures: Sequence[Exposure]) -> dict[Path, list[Exposure]]:
        """The finished files that hold exactly one exposure."""
        ends, files = [end for end, _ in self._finished], dict[int, list[Exposure]]()
        for each in exposures:
            files.setdefault(int(np.searchsorted(ends, each.start or 0.0, "right")), []).append(
                each
            )
        return {
            self._finished[place][1]: own
            for place, own in files.items()
            if place < len(ends) and len({each.start for each in own}) == 1
        }

    def _next_path(self) -> Path:
        return (
            self._name.parent / f"{self._name.stem}-{len(self._finished) + 1:03}{self._name.suffix}"
        )
