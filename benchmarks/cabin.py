"""A small simulated instrument and its model, for runs of the real daemon."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.simulated import model_of
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.types.model import Model
from enose_drivers.block import Block
from enose_sim import FilmArray, Release
from enose_sim.scenarios import bench_plan
from enose_sim.writers import write_recording

STEP = 3.0
# Ammonia, ethanol and toluene, on channels named as the `cmos` device names them.
ARRAY = FilmArray([f"t{kind}c1" for kind in range(1, 9)], 3, noise=5e-5)
LIMIT = {"analyte": "ammonia", "above": 20}
ALARM = "ammonia-20"
LEAK = {"ammonia": 60.0}


@cache
def calibrated(array: FilmArray = ARRAY) -> Model:
    plan = bench_plan(array.gases)
    samples = array.recording(plan, plan[-1].end + 600, STEP)
    return model_of(ArrayRecording(array.channels, Block(samples.times, samples.values)), plan)


def replay(
    path: Path, releases: Sequence[Release], seconds: float, speed: float = 0
) -> dict[str, Any]:
    """Write a recording, and give the `[device]` table that replays it."""
    write_recording(path, ARRAY.recording(releases, seconds, STEP, seed=1))
    return {"driver": "replay", "path": path, "speed": speed}
