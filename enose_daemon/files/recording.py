"""A recording in any format, as blocks of samples."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from enose_daemon.files.blocks import gather_blocks, join_blocks
from enose_daemon.files.columns import Column, chosen_channels
from enose_daemon.files.mcap import SIGNATURE, read_blocks, read_device_info
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.paths import first_bytes, mcap_files_in
from enose_daemon.files.timing import Timing
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_drivers.block import Block
from enose_drivers.names import heater_copies

_VALUES_IN_A_BLOCK = 2**18

log = logging.getLogger(__name__)


class Recording(ABC):
    path: Path
    channels: tuple[str, ...]
    unit: str | None = None
    device: str | None = None  # the identity of the recorded unit, where the file has it
    columns: Sequence[Column] = ()  # what each of the file's columns was taken for
    on_progress: Callable[[float], None] | None = None  # told the share that has been read
    _span: tuple[float, float] | None = None
    _is_noted = False  # its oddities have been logged

    def blocks(self) -> Iterator[Block]:
        """All samples in the file's order, in constant memory. The first pass logs oddities."""
        timing, notes = Timing(), list[str]()
        for block, share in self._blocks(notes):
            if len(block):
                timing.watch(block.times)
                yield block
            if self.on_progress:
                self.on_progress(share)
        if timing.earliest > timing.latest:
            raise InputError(f"{self.path}: holds no samples")
        for note in [*notes, *timing.notes()] if not self._is_noted else ():
            log.warning("%s: %s", self.path, note)
        self._is_noted = True
        self._span = (float(timing.earliest), float(timing.latest))

    def read(self) -> Block:
        """All samples in one block."""
        return join_blocks(list(self.blocks()))

    def span(self) -> tuple[float, float]:
        """The earliest time and the latest."""
        if self._span is None:
            for _ in self.blocks():
                pass
        assert self._span is not None
        return self._span

    def select(self, places: Sequence[int]) -> "Recording":
        """These channels only, in this order."""
        return self if list(places) == list(range(len(self.channels))) else _Part(self, places)

    def during(self, starts: Floats, is_kept: Bools) -> "Recording":
        """Only the samples of the kept spans, each of which lasts until the next one's start."""
        return _Part(self, range(len(self.channels)), (starts, is_kept))

    def copies(self) -> list["Recording"]:
        """Each sensor of a kit by itself, with `#sensor3` after its path. Otherwise just this."""
        sensors = heater_copies(self.channels)
        if len(profiles := sorted({profile for profile, _ in sensors})) > 1:
            raise InputError(
                f"{self.path}: its sensors run the heater profiles {', '.join(profiles)}, and a "
                f"model takes one. Choose it, as in --channels '*.{profiles[0]}.*'"
            )
        if sum(map(len, sensors.values())) < len(self.channels):
            return [self]
        copies: list[Recording] = []
        for (_, sensor), steps in sensors.items():
            copy = _Part(self, list(steps.values()))
            copy.path, copy.channels = Path(f"{self.path}#{sensor}"), tuple(steps)
            copy._is_noted = True
            copies.append(copy)
        return copies

    @property
    def source(self) -> "Recording":
        """The file's whole recording, of which this may be a part."""
        return self

    @abstractmethod
    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        """Each block, with the share of the file read so far. Adds what the user should know."""


class _Part(Recording):
    def __init__(
        self, whole: Recording, places: Sequence[int], spans: tuple[Floats, Bools] | None = None
    ) -> None:
        self.path, self.unit, self.device = whole.path, whole.unit, whole.device
        self.channels = tuple(whole.channels[place] for place in places)
        self.columns, self._whole, self._places, self._spans = whole.columns, whole, places, spans
        self._is_noted = whole._is_noted

    @property
    def source(self) -> Recording:
        return self._whole.source

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        for whole, share in self._whole._blocks(notes):
            block = whole.select(self._places)
            is_kept = np.ones(len(block), bool)
            if self._spans:
                is_kept = self._spans[1][np.searchsorted(self._spans[0], block.times, "right") - 1]
            if self.path != self.source.path:  # the other sensors of a kit may have more cycles
                is_kept &= ~np.isnan(block.values).all(axis=1)
            yield block if is_kept.all() else block[is_kept], share  # type: ignore[index]


class ArrayRecording(Recording):
    """Samples that are already in memory."""

    def __init__(
        self,
        channels: Sequence[str],
        block: Block,
        unit: str | None = None,
        path: Path = Path("samples"),
        reports_gaps: bool = True,
    ) -> None:
        self.path, self.channels, self.unit, self._block = path, tuple(channels), unit, block
        self._is_noted = not reports_gaps

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        rows, total = 1 + _VALUES_IN_A_BLOCK // len(self.channels), len(self._block)
        for start in range(0, total, rows):
            yield self._block[start : start + rows], min(1.0, (start + rows) / total)


class McapRecording(Recording):
    """One file, or the files that a daemon rotated, in the order of their names."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        files = mcap_files_in(path) if path.is_dir() else [path]
        infos = {file: info for file in files if (info := read_device_info(file))}
        if not infos:
            problem = "holds no samples" if files else "is a folder. Give one of its files"
            raise InputError(f"{path}: {problem}")
        first = next(iter(infos.values()))
        for file, info in infos.items():
            if (info.channels, info.unit) != (first.channels, first.unit):
                raise InputError(
                    f"{file}: its channels differ from those of the files before it. "
                    "Give the files one by one"
                )
        self.path, self.unit, self.device, self._files = path, first.unit, first.identity, [*infos]
        columns = [
            Column(p, name, first.unit, role="channel") for p, name in enumerate(first.channels)
        ]
        self.columns = chosen_channels(path, columns, options.channels)
        self.channels = tuple(column.name for column in self.columns)

    def _blocks(self, notes: list[str]) -> Iterator[tuple[Block, float]]:
        places = [column.place for column in self.columns]
        for count, file in enumerate(self._files):
            for block in gather_blocks(read_blocks(file), 1 + _VALUES_IN_A_BLOCK // len(places)):
                yield block.select(places), count / len(self._files)


def open_recording(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> Recording:
    path = Path(path)
    if path.is_dir() or first_bytes(path).startswith(SIGNATURE):
        return McapRecording(path, options)
    # Polars loads only when there is a table to read.
    from enose_daemon.files.formats.opening import open_table
    from enose_daemon.files.table_recording import TableRecording

    return TableRecording(open_table(path, options))
