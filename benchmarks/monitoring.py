"""How well the whole pipeline watches a weak, variable array: releases, drift and slow leaks."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.row import Row
from benchmarks.simulated import model_of
from enose_daemon.analysis.findings import analyze_recording
from enose_daemon.calibration.scoring import mark
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.stream.outputs import EventEnd, Reading
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Model
from enose_daemon.types.result import Result
from enose_drivers.block import Block
from enose_sim import FilmArray, Release
from enose_sim.scenarios import bench_plan, in_turn, mixtures, named

HOUR, DAY = 3600.0, 86_400.0
ARRAY = FilmArray(32, 12, seed=31, response=3e-4, noise=1e-5, scatter=0.3, drift=2e-4)

Readings = list[tuple[float, Result]]


def measure() -> Iterator[Row]:
    plan = bench_plan(ARRAY.gases, levels=5, repeats=4, pairs=24, expose=480, recover=840)
    model = model_of(_recording(plan, plan[-1].end + 900, seed=0), plan)

    releases = in_turn(named(ARRAY.gases, mixtures(ARRAY.gases, 45, 1, 1)), HOUR, 900, 10_000)
    events, readings = _watch(model, releases, 6 * DAY)
    during = [
        [x for x in events if each.start - 60 <= (x.start or 0) < each.end] for each in releases
    ]
    right = [
        bool(own) and _is_right(own[0], each) for own, each in zip(during, releases, strict=True)
    ]
    yield Row(f"six days, {len(releases)} releases: found", sum(map(bool, during)), "events")
    yield Row("the same: right gas, amount within 50 %", sum(right), "events")
    yield Row("the same: false", len(events) - sum(map(bool, during)), "events")
    delays = [_seconds_until_right(readings, each) for each in releases]
    yield Row("the same: median time to a right reading", float(np.median(delays)), "s")

    gas = ARRAY.gases[0]
    for ramp in 0, 8:
        leak = Release(3 * HOUR, 15 * HOUR, {gas.name: 0.8 * gas.high}, ramp * HOUR)
        events, readings = _watch(model, [leak], 18 * HOUR)
        full = [
            result for time, result in readings if leak.start + leak.ramp + 60 < time < leak.end
        ]
        held = float(np.mean([_is_right(result, leak) for result in full]))
        found = ((events[0].detected_at or 0) - leak.start) / 60 if events else np.inf
        yield Row(f"a 12 h leak that builds up in {ramp} h: found after", found, "min")
        yield Row("the same: readings right at full strength", held, "share")


def _recording(releases: Sequence[Release], seconds: float, seed: int) -> ArrayRecording:
    samples = ARRAY.recording(releases, seconds, seed=seed)
    return ArrayRecording(ARRAY.channels, Block(samples.times, samples.values))


def _watch(
    model: Model, releases: Sequence[Release], seconds: float
) -> tuple[list[Result], Readings]:
    pairs = [(x, y) for x, y, _ in analyze_recording(_recording(releases, seconds, 1), model) if y]
    events = [y for x, y in pairs if isinstance(x, EventEnd) and y.status != "none"]
    return events, [(x.time, y) for x, y in pairs if isinstance(x, Reading)]


def _is_right(result: Result, release: Release) -> bool:
    truth = np.array([list(release.amounts.values())])
    released = [Analyte(name=name, unit="ppm") for name in release.amounts]
    return bool(mark(released, truth, [result]).right[0])


def _seconds_until_right(readings: Readings, release: Release) -> float:
    times = (t for t, result in readings if t >= release.start and _is_right(result, release))
    return min(next(times, release.end), release.end) - release.start
