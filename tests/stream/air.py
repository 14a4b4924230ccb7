"""Calibrated models of a simulated array, and what a stream makes of its recordings.

The environment variable ENOSE_TEST_SEED gives other arrays and other noise.
"""

import os
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.simulated import model_of
from enose_daemon.analysis.findings import analyze_recording
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.stream.outputs import ChannelChange, EventEnd, Reading
from enose_drivers.block import Block
from enose_sim import FilmArray
from enose_sim.scenarios import bench_plan, in_turn, ladder, named
from tests.examples import amounts_in

HOUR = 3600.0
SEED = int(os.environ.get("ENOSE_TEST_SEED", "0"))
ARRAY = FilmArray(16, 3, seed=SEED, noise=5e-5, scatter=0.05)


def block_of(releases, seconds, array=ARRAY, step=3.0, seed=1, climate=False):
    samples = array.recording(releases, seconds, step, seed)
    if climate:
        return Block(samples.times, samples.values, None, samples.temperature, samples.humidity)
    return Block(samples.times, samples.values)


def model_from(block, releases):
    return model_of(ArrayRecording(ARRAY.channels[: block.values.shape[1]], block), releases)


@cache
def calibrated(array=ARRAY, climate=False):
    plan = bench_plan(array.gases, repeats=4)
    return model_from(block_of(plan, plan[-1].end + 600, array, seed=0, climate=climate), plan)


def without_clean_air(model):
    """As a model from a table, or from release 0.1.0, is."""
    return model.model_copy(update={"stream": model.stream.model_copy(update={"clean_air": None})})


def hurried_plan(repeats, seed):
    """One gas straight after another, with now and then a short rest."""
    amounts = named(ARRAY.gases, ladder(ARRAY.gases, 3, repeats, seed))
    return [each for turn, each in enumerate(in_turn(amounts, 300, 100, 0)) if turn % 4 != 3]


@cache
def tracking_model():
    plan = hurried_plan(6, seed=0)
    return model_from(block_of(plan, plan[-1].end + 300, step=1.0, seed=0), plan)


def changed(block, since, until, channels, value):
    values = block.values.copy()
    rows = np.flatnonzero((block.times >= since) & (block.times < until))
    values[np.ix_(rows, channels)] = value(values[np.ix_(rows, channels)])
    return replace(block, values=values)


@dataclass
class Seen:
    conclusions: list

    @property
    def events(self):
        return [r for o, r, _ in self.conclusions if isinstance(o, EventEnd) and r.status != "none"]

    @property
    def changes(self):
        return [(o.channel, o.fault) for o, *_ in self.conclusions if isinstance(o, ChannelChange)]

    def during(self, since, until):
        """The readings that are in force at some time in the span."""
        readings = [(o.time, r) for o, r, _ in self.conclusions if isinstance(o, Reading)]
        before = [r for time, r in readings if time <= since][-1:]
        return before + [r for time, r in readings if since < time < until]

    def statuses(self, since, until):
        return {result.status for result in self.during(since, until)}

    def amounts(self, name, since, until):
        return np.array([amounts_in(result).get(name, 0) for result in self.during(since, until)])


def watch(block, model=None, site=None):
    model = model or calibrated()
    return Seen(list(analyze_recording(ArrayRecording(model.channels, block), model, site)))
