"""Writing CSV that a spreadsheet shows as it is, and that our readers read back exactly."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import BinaryIO

from enose_drivers.block import Block, Stage
from enose_drivers.text.cells import FORMULA_STARTS

_CLIMATE = ("temperature", "humidity")


def csv_line(cells: Iterable[object]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a quote before it. None is empty."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(as_text, cells))
    return line.getvalue().encode()


def as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell


def heading(name: str, unit: str | None) -> str:
    return f"{name} [{unit}]" if unit else name


class RecordingWriter:
    """Writes `time`, the channels, and the stage and climate if the first block has them.

    `unit` is that of all channels, or of each. `order` places columns by name, after `time`.
    """

    def __init__(
        self,
        file: BinaryIO,
        channels: Sequence[str],
        unit: str | Sequence[str | None] | None = None,
        order: Sequence[str] = (),
    ) -> None:
        self._file, self._channels, self._order = file, channels, order
        units = [unit] * len(channels) if unit is None or isinstance(unit, str) else unit
        self._units = dict(zip(channels, units, strict=True))
        self._names: list[str] = []

    def write(self, block: Block, labels: Mapping[str, Iterable[object]] | None = None) -> None:
        """`labels` are more columns, by their headings."""
        import polars as pl

        columns = {"time": pl.Series(block.times)}
        columns |= dict(zip(self._channels, map(pl.Series, block.values.T), strict=True))
        if block.stages is not None:
            names = pl.Series([stage.name.lower() for stage in Stage])
            columns["stage"] = names.gather(block.stages)
        for name in _CLIMATE:
            if (values := getattr(block, name)) is not None:
                columns[name] = pl.Series(values)
        columns |= {name: pl.Series(cells) for name, cells in (labels or {}).items()}
        if not self._names:
            placed = [name for name in self._order if name in columns]
            self._names = list(dict.fromkeys(["time", *placed, *columns]))
            self._file.write(csv_line(heading(n, self._units.get(n)) for n in self._names))
        absent = {name: pl.repeat(None, len(block), eager=True) for name in _CLIMATE}
        absent["stage"] = pl.repeat("sample", len(block), eager=True)
        columns = absent | columns
        frame = pl.DataFrame({name: columns[name] for name in self._names})
        self._file.write(frame.fill_nan(None).write_csv(include_header=False).encode())
