"""Film and oxide arrays at a site with limits, and what the whole pipeline makes of their air."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from enose_daemon.alarms.limits import Limit
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.first_air import FirstAir, Start
from enose_sim import FilmArray, OxideArray
from enose_sim.scenarios import bench_plan
from tests.stream.air import HOUR, SEED, Seen, block_of, model_from

DAY = 24 * HOUR
FOR_EVER = 1e9
# Each answers four gases, and is calibrated on the first three.
ARRAYS = {
    "films": FilmArray(16, 4, seed=SEED, noise=5e-5, scatter=0.02),
    "oxides": OxideArray(16, 4, seed=SEED),
}
STRANGER = "acetone"
LIMITS = {"ammonia": 20, "ethanol": 50, "toluene": 15}
CEILINGS = tuple(Limit(analyte=name, above=above) for name, above in LIMITS.items())
LIVE = FirstAir(Start.LIVE, age=HOUR)


@cache
def model_for(kind):
    array = ARRAYS[kind]
    plan = bench_plan(array.gases[:3], repeats=3)
    return model_from(block_of(plan, plan[-1].end + 600, array, seed=0, climate=True), plan)


def air(array, releases, seconds, step=10.0, seed=1):
    """`array` is one, or the name of a kind."""
    return block_of(releases, seconds, ARRAYS.get(array, array), step, seed, climate=True)


def between(block, since, until=np.inf):
    first, last = np.searchsorted(block.times, (since, until))
    return block[first:last]


def pipeline_for(kind, limits=CEILINGS, first_air=LIVE, filter_removes=()):
    return Pipeline(model_for(kind), Site(limits, filter_removes, first_air))


@dataclass
class Watched(Seen):
    def alerts(self, alarm):
        """`alarm` is an id, or the analyte of one of `CEILINGS`."""
        wanted = f"{alarm}-{LIMITS[alarm]}" if alarm in LIMITS else alarm
        return [x for *_, alerts in self.conclusions for _, x in alerts if x["id"] == wanted]

    def raised(self, alarm):
        """The times at which it alerted."""
        return [x["sample_time"] for x in self.alerts(alarm) if x["state"] == "active"]

    def stands(self, alarm, since, until):
        """Whether its cause is there all through the span."""
        alerts = self.alerts(alarm)
        before = [x for x in alerts if x["sample_time"] <= since][-1:]
        within = [x for x in alerts if since < x["sample_time"] < until]
        return bool(before) and all(x["state"] == "active" for x in before + within)


def run(pipeline, *blocks):
    return Watched(list(pipeline.run(blocks)))


def watched(kind, releases, seconds, step=10.0):
    return run(pipeline_for(kind), air(kind, releases, seconds, step))
