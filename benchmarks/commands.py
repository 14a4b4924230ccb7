"""Each command and the Python API, as users call them, on small and large inputs."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import cabin
from benchmarks.rig import ENOSE, Rig
from benchmarks.row import Row, best_seconds
from enose_daemon import api
from enose_sim import FilmArray
from enose_sim.scenarios import bench_plan, in_turn, ladder, mixtures, named
from enose_sim.writers import write_bench, write_pattern_table, write_recording

DAY = 86_400.0
SMALL, LARGE = FilmArray(8, 3, seed=21), FilmArray(32, 12, seed=22, scatter=0.1)


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        for size in ("small", "large", "daemon"):
            (Path(name) / size).mkdir()
        yield from _starting(Path(name) / "daemon")
        yield from _bench(Path(name) / "small", SMALL, repeats=2, days=0.6, rows=100)
        yield from _bench(Path(name) / "large", LARGE, repeats=10, days=6, rows=1000)


def _enose(*arguments: object) -> Callable[[], object]:
    command = [*ENOSE, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


def _python(code: str) -> float:
    return best_seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True), 5)


def _starting(folder: Path) -> Iterator[Row]:
    numpy = _python("import numpy")
    yield Row("enose --help", best_seconds(_enose("--help"), 5), "s", numpy, "import numpy")
    device = cabin.replay(folder / "air.csv", [], DAY, speed=50)
    with Rig(folder, cabin.calibrated(), device) as daemon:
        daemon.start().expect("reading", status="none")
        for command in ("status", "ack", "zero"):
            seconds = best_seconds(_enose(command, daemon.config), 5)
            yield Row(f"enose {command}", seconds, "s", numpy, "import numpy")


def _bench(folder: Path, array: FilmArray, repeats: int, days: float, rows: int) -> Iterator[Row]:
    size = f"{len(array.channels)} channels"
    model, plan = folder / "model.enose", bench_plan(array.gases, repeats=repeats)
    bench, log = write_bench(folder, array, plan)
    calibrate = _enose("calibrate", bench, "--exposures", log, "-o", model)
    yield Row(f"calibrate, {size}, {plan[-1].end / DAY:.1f} days", best_seconds(calibrate, 1), "s")
    yield from _analyze(folder, array, model, days)

    known = write_pattern_table(folder / "known.csv", array, ladder(array.gases, repeats=5))
    amounts = np.vstack([mixtures(array.gases, rows // 2, count) for count in (1, 2)])
    table = write_pattern_table(folder / "table.csv", array, amounts, seed=1)
    tenfold = write_pattern_table(folder / "tenfold.csv", array, np.tile(amounts, (10, 1)), seed=2)
    jobs: dict[str, Callable[[], object]] = {
        f"calibrate, {20 * len(array.gases)} rows": _enose("calibrate", known, "-o", folder / "t"),
        f"identify, {rows} rows": _enose("identify", table, "--model", model),
        f"identify, {10 * rows} rows": _enose("identify", tenfold, "--model", model),
        f"api.identify, {rows} rows": partial(api.identify, table, model),
        f"separate, {rows} rows": _enose("separate", table),
        "compare": _enose("compare", known),
        "resolving-power": _enose("resolving-power", known),
        "report, a model": _enose("report", model, "-o", folder / "model.html"),
    }
    for what, job in jobs.items():
        yield Row(f"{what}, {size}", best_seconds(job, 1), "s")


def _analyze(folder: Path, array: FilmArray, model: Path, days: float) -> Iterator[Row]:
    size = f"{len(array.channels)} channels"
    clean = write_recording(folder / "clean.csv", array.recording([], days * DAY, seed=1))
    what = f"{days:g} days of clean air, {size}"
    command = best_seconds(_enose("analyze", clean, "--model", model))
    polars = _python(f"import polars; polars.read_csv({str(clean)!r})")
    yield Row(f"analyze, {what}", command, "s", polars, "a Python that runs read_csv")
    call = best_seconds(partial(api.analyze, clean, model=model))
    yield Row(
        f"api.analyze, {what}", call, "s", best_seconds(partial(pl.read_csv, clean)), "read_csv"
    )

    gases = named(array.gases, mixtures(array.gases, round(7.5 * days), 1))
    releases = in_turn(gases, 3600, 900, 10_000)
    flight = write_recording(folder / "flight.csv", array.recording(releases, days * DAY, seed=2))
    jobs: dict[str, Callable[[], object]] = {
        "analyze": _enose("analyze", flight, "--model", model, "--readings", folder / "out.csv"),
        "export": _enose("export", flight, "-o", folder / "plain.csv"),
        "report": _enose("report", flight, "--model", model, "-o", folder / "flight.html"),
    }
    for name, job in jobs.items():
        what = f"{name}, {days:g} days with {len(releases)} events, {size}"
        yield Row(what, best_seconds(job, 1), "s")
