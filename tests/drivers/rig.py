"""A real driver and its connection at one end of a wire, and an emulator at the other."""

import time
from contextlib import closing, contextmanager

import numpy as np

from enose_drivers.block import Block
from enose_drivers.connection import Connection
from enose_drivers.registry import driver_class
from enose_sim import FilmArray
from enose_sim.chamber import Chamber
from enose_sim.serving import emulator_class, serve

DEVICES = ["jpl", "cmos", "nidaq", "scpi", "lines"]
SAMPLES_A_SECOND = 200
PATIENCE = 90


class MarkedArray(FilmArray):
    """No noise, and a ripple that makes each value tell its own time and channel."""

    def __init__(self, device):
        kind = emulator_class(device)
        self.period = kind.default_period
        super().__init__(kind.default_channels, types=kind.default_types, noise=0, scatter=0)

    def background(self, times):
        phases = times[:, None] / self.period + np.arange(len(self.channels))
        return 0.003 * np.sin(phases), super().background(times)[1]

    def clean_air(self, times):
        return self.resistance * (1 + self.background(times)[0])


def make_driver(table, **changes):
    settings = table | changes
    kind = driver_class(settings.pop("driver"))
    return kind(kind.Settings(**settings))


class Rig:
    def __init__(self, connection, emulator=None):
        self.connection, self.emulator = connection, emulator
        self.blocks, self.notices = [], []

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, self.notices
            for item in self.connection.poll():
                (self.blocks if isinstance(item, Block) else self.notices).append(item)
        return result

    def take(self, count=10):
        wanted = self.count + count
        self.until(lambda: self.count >= wanted)

    def notice(self, kind, containing=""):
        """The first such notice, waiting for it if need be."""
        return self.until(lambda: [n for n in self.all(kind) if containing in str(n)])[0]

    def all(self, kind):
        return [notice for notice in self.notices if isinstance(notice, kind)]

    def column(self, field):
        return np.concatenate([getattr(block, field) for block in self.blocks])

    @property
    def count(self):
        return sum(map(len, self.blocks))

    @property
    def times(self):
        return self.column("times")

    @property
    def values(self):
        return self.column("values")

    def assert_values_belong_to_their_times(self):
        truth = self.emulator.digitise(self.emulator.array.clean_air(self.times))
        np.testing.assert_allclose(self.values, truth, rtol=1e-5)


@contextmanager
def connected(table, emulator=None, **settings):
    with Connection(make_driver(table, **settings)) as connection:
        yield Rig(connection, emulator)


@contextmanager
def rigged(device, port=None, **settings):
    array = MarkedArray(device)
    with (
        serve(device, array, speed=SAMPLES_A_SECOND * array.period, port=port) as emulator,
        connected(emulator.table, emulator, **{"timeout": 60} | settings) as rig,
    ):
        yield rig


@contextmanager
def rigged_model(device, model, **settings):
    """`model` is the class of an emulator other than the usual one for this driver."""
    array = MarkedArray(device)
    chamber = Chamber(array, array.period, SAMPLES_A_SECOND * array.period, ())
    with (
        closing(model(chamber)) as emulator,
        connected(emulator.table, emulator, **{"timeout": 60} | settings) as rig,
    ):
        yield rig
