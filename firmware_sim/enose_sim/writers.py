"""Simulated data as the files that a user would bring."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from enose_sim.films import FilmArray
from enose_sim.gases import Floats, Release
from enose_sim.samples import Samples
from enose_sim.scenarios import bench_plan


def write_recording(
    path: Path, samples: Samples, *, climate: bool = False, unit: bool = False
) -> Path:
    """A CSV recording. `climate` adds temperature and humidity; `unit` goes in the header."""
    suffix = f" [{samples.unit}]" if unit else ""
    columns = {"time": samples.times.round(6)}
    for name, values in zip(samples.channels, samples.values.T, strict=True):
        columns[name + suffix] = values.round(3)
    if climate:
        columns["temperature"] = samples.temperature.round(2)
        columns["humidity"] = samples.humidity.round(2)
    pl.DataFrame(columns).write_csv(path)
    return path


def write_exposure_log(path: Path, releases: Sequence[Release]) -> Path:
    rows = [
        (float(release.start), float(release.end), name, float(ppm), "ppm")
        for release in releases
        for name, ppm in release.amounts.items()
    ]
    header = ["start", "end", "analyte", "concentration", "unit"]
    pl.DataFrame(rows, header, orient="row").write_csv(path)
    return path


def write_pattern_table(path: Path, array: FilmArray, amounts: Floats, seed: int = 0) -> Path:
    """A measured dR/R0 pattern for each row of ppm, beside the amounts."""
    columns = {f"{name} [ppm]": ppm for name, ppm in zip(array.names, amounts.T, strict=True)}
    columns.update(zip(array.channels, array.patterns(amounts, seed).T, strict=True))
    pl.DataFrame(columns).write_csv(path)
    return path


def write_bench(
    folder: Path, array: FilmArray, releases: Sequence[Release] | None = None, step: float = 3.0
) -> tuple[Path, Path]:
    """A calibration run, by default of every gas: the recording, and its exposure log."""
    releases = releases or bench_plan(array.gases)
    samples = array.recording(releases, releases[-1].end + 600, step)
    return (
        write_recording(folder / "bench.csv", samples),
        write_exposure_log(folder / "exposures.csv", releases),
    )
