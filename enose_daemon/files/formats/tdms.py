"""LabVIEW TDMS files: one group of channels, read a stretch at a time."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from nptdms import TdmsFile

from enose_daemon.files.columns import Column
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.table import Damage, Rows, Table, check_width, refuse
from enose_daemon.types.errors import explaining
from enose_drivers.text.cells import clean_text
from enose_drivers.text.roles import keyword_role
from enose_drivers.text.units import split_unit, standard_unit

_HEAD_ROWS = 20
_VALUES_AT_A_TIME = 2**19


class TdmsTable(Table):
    """Where the channels are waveforms, their step gives a column of times."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        with self._channels() as channels:
            check_width(path, len(channels))
            self.columns = [_column(place, channel) for place, channel in enumerate(channels)]
            steps = {channel.properties.get("wf_increment") for channel in channels} - {None}
            self._offset = channels[0].properties.get("wf_start_offset", 0.0)
        has_time = any(keyword_role(column.name) == "time" for column in self.columns)
        if len(steps) > 1 and not has_time:
            refuse(f"{path}: the channels were sampled at different rates")
        self._step = steps.pop() if steps and not has_time else None
        if self._step:
            self.columns.append(Column(len(self.columns), "time", "s", ("0",)))

    def rows(
        self, numeric: Sequence[Column], damage: Damage, short_rows: bool = False
    ) -> Iterator[Rows]:
        with self._channels() as channels:
            total, count = max(map(len, channels)), 1 + _VALUES_AT_A_TIME // len(channels)
            for start in range(0, total, count):
                places = np.arange(start, min(start + count, total))
                series = [_series(channel.read_data(start, count)) for channel in channels]
                series = [each.extend_constant(None, len(places) - len(each)) for each in series]
                if self._step:
                    series.append(pl.Series(self._offset + self._step * places))
                frame = pl.DataFrame({str(place): each for place, each in enumerate(series)})
                yield Rows(self, frame, places + 1, (places[-1] + 1) / total, damage)

    @contextmanager
    def _channels(self) -> Iterator[list[Any]]:
        try:
            with explaining(self.path), self.path.open("rb") as raw, TdmsFile.open(raw) as file:
                groups = {g.name: [c for c in g.channels() if len(c)] for g in file.groups()}
                names = [name for name, channels in groups.items() if channels]
                chosen = [name for name in names if self.options.sheet in (None, name)]
                if not names:
                    refuse(f"{self.path}: holds no samples")
                if len(chosen) != 1:
                    refuse(f"{self.path}: choose a group with --sheet: {', '.join(names)}")
                yield groups[chosen[0]]
        except (ValueError, KeyError, EOFError, NotImplementedError, struct.error) as error:
            refuse(f"{self.path}: not a TDMS file that can be read: {error}")


def _column(place: int, channel: Any) -> Column:
    name, unit = split_unit(clean_text(channel.name))
    unit = unit or standard_unit(str(channel.properties.get("unit_string", "")))
    head = _series(channel.read_data(0, _HEAD_ROWS)).cast(pl.String)
    return Column(place, name, unit, tuple(head))


def _series(data: Any) -> pl.Series:
    if data.dtype.kind in "fiub":
        return pl.Series(data.astype(np.float64))
    return pl.Series(data.astype(str), dtype=pl.String)
