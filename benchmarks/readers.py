"""Each reader beside `polars.read_csv` of the same samples, and memory at ten times the length."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from nptdms import ChannelObject, TdmsWriter

from benchmarks.row import Row, best_seconds
from enose_daemon.files.mcap import McapWriter
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import open_recording
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_sim import FilmArray

STEP = 3.0
LENGTHS = {"1 hour": 3600.0, "6 days": 6 * 86_400.0}
WORKBOOK_ROWS = 10_000
_PEAK_MEMORY = """
import re, sys
from enose_daemon.files.recording import open_recording
open_recording(sys.argv[1]).span()
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        plain, other = Path(folder, "plain.csv"), Path(folder, "other")
        for length, seconds in LENGTHS.items():
            frame = _samples(seconds)
            frame.write_csv(plain)
            for form, write in _FORMS.items():
                other.unlink(missing_ok=True)
                write(frame, other)
                yield _beside_polars(f"{form}, {length} of 32 channels", _read, other, plain)
        yield from _memory(frame, other)
        frame = frame.head(WORKBOOK_ROWS)
        frame.write_csv(plain)
        frame.write_excel(other.with_suffix(".xlsx"))
        yield _beside_polars("xlsx, 10,000 rows", _read, other.with_suffix(".xlsx"), plain)
        yield _beside_polars("pattern table, 10,000 rows", read_pattern_table, plain, plain)


def _samples(seconds: float) -> pl.DataFrame:
    array = FilmArray(32, 4)
    samples = array.recording([], seconds, STEP)
    channels = dict(zip(array.channels, samples.values.round(3).T, strict=True))
    return pl.DataFrame({"time": samples.times, **channels})


def _read(path: Path) -> None:
    open_recording(path).span()


def _beside_polars(what: str, read: Callable[[Path], object], path: Path, plain: Path) -> Row:
    ours, bare = best_seconds(partial(read, path)), best_seconds(partial(pl.read_csv, plain))
    return Row(what, 1000 * ours, "ms", 1000 * bare, "polars.read_csv")


def _memory(frame: pl.DataFrame, path: Path) -> Iterator[Row]:
    def peak() -> float:
        command = [sys.executable, "-c", _PEAK_MEMORY, str(path)]
        return int(subprocess.run(command, capture_output=True, check=True).stdout) / 1024

    frame.write_csv(path)
    short = peak()
    with path.open("ab") as file:
        for copy in range(1, 10):
            later = frame.with_columns(pl.col("time") + copy * STEP * len(frame))
            later.write_csv(file, include_header=False)
    yield Row("peak memory, CSV of 60 days", peak(), "MiB", short, "6 days")


def _with_timestamps(frame: pl.DataFrame, path: Path) -> None:
    milliseconds = (1000 * pl.col("time") + 1.8e12).cast(pl.Int64)
    frame.with_columns(pl.from_epoch(milliseconds, "ms")).write_csv(path)


def _as_utf16(frame: pl.DataFrame, path: Path) -> None:
    path.write_text(frame.write_csv(separator="\t"), "utf-16", newline="\r\n")


def _aligned(frame: pl.DataFrame, path: Path) -> None:
    path.write_text(frame.write_csv().replace(",", "   "))


def _as_labview(frame: pl.DataFrame, path: Path) -> None:
    header = "LabVIEW Measurement\t\nDate\t2026/01/05\nTime\t08:00:00\nX0\t0\nDelta_X\t3\n"
    path.write_text(header + frame.rename({"time": "X_Value"}).write_csv(separator="\t"))


def _as_tdms(frame: pl.DataFrame, path: Path) -> None:
    with TdmsWriter(path) as writer:
        for part in frame.iter_slices(1000):
            writer.write_segment([ChannelObject("array", c.name, c.to_numpy()) for c in part])


def _as_mcap(frame: pl.DataFrame, path: Path) -> None:
    with McapWriter(path, DeviceInfo("bench", tuple(frame.columns[1:]))) as writer:
        for part in frame.iter_slices(20):
            samples = part.to_numpy()
            writer.write(Block(samples[:, 0], samples[:, 1:]))


_FORMS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "CSV": lambda frame, path: frame.write_csv(path),
    "decimal commas": lambda frame, path: frame.write_csv(path, separator=";", decimal_comma=True),
    "timestamps": _with_timestamps,
    "UTF-16": _as_utf16,
    "aligned with spaces": _aligned,
    "LabVIEW lvm": _as_labview,
    "TDMS": _as_tdms,
    "MCAP": _as_mcap,
}
