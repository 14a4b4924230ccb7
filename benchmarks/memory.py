"""What a daemon takes while it watches a live device."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.cabin import STEP, calibrated
from benchmarks.rig import Rig
from benchmarks.row import Row
from enose_sim import FilmArray
from enose_sim.serving import serve


def measure() -> Iterator[Row]:
    for array in FilmArray(32, 12), FilmArray(64, 30):
        with (
            TemporaryDirectory() as folder,
            serve("lines", array, speed=200, period=STEP) as device,
            Rig(Path(folder), calibrated(array), device.table) as daemon,
        ):
            daemon.start().expect("reading", status="none")
            for first in range(3):
                device.release({gas.name: gas.high / 2 for gas in array.gases[first:][:3]}, 300)
                daemon.expect("event.end")
            processes = [psutil.Process(daemon.process.pid), *daemon.workers()]
            monitor, worker = (each.memory_info().rss / 2**20 for each in processes)
        size = f"{len(array.channels)} channels, {len(array.gases)} analytes"
        yield Row(f"resident, monitor and one worker: {size}", monitor + worker, "MiB")
        yield Row("  of which the monitor", monitor, "MiB")
