import sys
import time
from itertools import pairwise

import numpy as np
import pytest

from enose_drivers import connection
from enose_drivers.block import Block, Stage
from enose_drivers.connection import Connection
from enose_drivers.contract import DeviceError, DeviceInfo, Driver, DriverSettings
from enose_drivers.notices import BadFrames, Connected, Gap, Lost
from enose_drivers.timeline import Timeline
from tests.drivers.rig import rigged


class Clock:
    """Stands in for the `time` module."""

    now = 1000.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        assert seconds <= connection.LONGEST_PAUSE
        self.now += seconds + 1e-9


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(connection, "time", clock := Clock())
    return clock


class Flaky(Driver):
    """Loses every second sample, once it is plugged in."""

    def __init__(self):
        super().__init__(DriverSettings())
        self.plugged_in, self.attempts, self.time = False, [], 0.0

    def open(self):
        self.attempts.append(connection.time.monotonic())
        if not self.plugged_in:
            raise DeviceError("unplugged")
        return DeviceInfo("flaky", ("a",), rate=10)

    def read(self):
        connection.time.sleep(0.2)
        self.time += 0.2
        self.reject(b"half")
        return block(self.time)

    def close(self):
        pass


def block(*times):
    return Block(np.array(times, float), np.ones((len(times), 1)))


def run(link, clock, seconds):
    items, end = [], clock.now + seconds
    while clock.now < end:
        items += link.poll()
    return items


def test_it_retries_for_ever_with_a_bounded_back_off_and_says_so_once(clock):
    link = Connection(driver := Flaky())
    assert run(link, clock, 3600) == [Lost("unplugged")]
    waits = [later - earlier for earlier, later in pairwise(driver.attempts)]
    assert waits[:4] == pytest.approx([0.1, 0.2, 0.4, 0.8], abs=1e-3)
    assert waits[-1] == pytest.approx(connection.LONGEST_RETRY, abs=1e-3)
    driver.plugged_in = True
    assert isinstance(run(link, clock, 6)[0], Connected)


def test_a_noisy_line_is_summarised_and_the_sums_are_right(clock):
    link = Connection(driver := Flaky())
    driver.plugged_in = True
    items = run(link, clock, 100)
    gaps = [item for item in items if isinstance(item, Gap)]
    damaged = [item for item in items if isinstance(item, BadFrames)]
    assert len(gaps) == len(damaged) == 10
    missing = round((gaps[-1].end - gaps[0].start) / 0.2)
    assert sum(gap.samples for gap in gaps) == sum(bad.count for bad in damaged) == missing


def test_a_held_stage_outlasts_a_reset_of_the_device():
    with rigged("jpl") as rig:
        rig.take()
        assert rig.connection.set_stage(Stage.REFERENCE)
        rig.emulator.inject("reset")
        rig.notice(Lost, "restarted")
        rig.take()
        assert rig.blocks[-1].stages[-1] == Stage.REFERENCE


def test_the_hosts_clock_spans_a_restart_of_the_devices():
    timeline = Timeline(rate=1)
    timeline.place(block(100, 101), arrival=50.0, reopened=True)
    placed, gap = timeline.place(block(0, 1, 2), arrival=82.0, reopened=True)
    assert placed.times.tolist() == [131, 132, 133]
    assert gap == Gap(101, 131, 29, clock_restarted=True)


def test_a_counter_that_wraps_within_a_block_loses_nothing():
    placed, gap = Timeline(rate=1).place(block(98, 99, 0, 1), time.monotonic(), True)
    assert placed.times.tolist() == [98, 99, 100, 101]
    assert gap.samples == 0


def test_with_no_stated_rate_jitter_is_no_gap_and_a_missing_sample_is():
    timeline = Timeline(rate=None)
    assert timeline.place(block(0, 1.8, 3.5, 5.6, 7.2, 7.2, 9), 0, True)[1] is None
    assert timeline.place(block(12.6), 4, False)[1].samples == 1


def test_a_link_that_fails_after_each_sample_is_not_hammered(clock):
    class Flapping(Flaky):
        def read(self):
            if self.bad_frames == len(self.attempts):
                raise DeviceError("overrun")
            return super().read()

    link = Connection(driver := Flapping())
    driver.plugged_in = True
    run(link, clock, 600)
    assert len(driver.attempts) < 600 / connection.LONGEST_RETRY + 10


def raising(error):
    def method(*_):
        raise error

    return method


@pytest.mark.parametrize(
    ("method", "slip", "told"),
    [
        ("open", raising(KeyError("port")), "KeyError: 'port'"),
        ("open", lambda: sys.exit("no licence"), "SystemExit: no licence"),
        ("set_stage", raising(NotImplementedError("valve")), "NotImplementedError: valve"),
        ("read", raising(RuntimeError("dropped")), "RuntimeError: dropped"),
        ("read", lambda: Block(np.zeros(1), np.ones((1, 2))), "a row of 1 values"),
        ("read", lambda: Block(np.zeros(2), np.ones((2, 1)), humidity=np.ones(1)), "each time"),
        ("read", lambda: block(np.nan), "times must be finite"),
        ("read", lambda: [1.5], "AttributeError"),
    ],
)
def test_whatever_a_driver_raises_is_a_lost_link_that_comes_back(clock, method, slip, told):
    link = Connection(driver := Flaky())
    link.set_stage(Stage.SAMPLE)
    driver.plugged_in, driver.close = True, raising(ValueError("already closed"))
    setattr(driver, method, slip)
    [lost] = run(link, clock, 60)
    assert told in lost.reason
    delattr(driver, method)
    assert isinstance(run(link, clock, 6)[0], Connected)
    driver.set_stage = raising(ValueError("unplugged"))
    assert not link.set_stage(Stage.PURGE)
