"""The monitor with no processes around it, on the test's own clock."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.service.config import Config
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import read_state
from enose_daemon.service.storage.journal import Journal
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.notices import BadFrames, Connected, Lost
from enose_sim import Release
from tests.service.harness import ARRAY, LEAK, calibrated

SAMPLES = ARRAY.recording([Release(900, 1200, LEAK)], 1200)
AIR = Block(SAMPLES.times, SAMPLES.values)


def feed(monitor, *arrivals):
    """Gives the status of the reading that then stands."""
    for arrival in arrivals:
        monitor.take(arrival)
        monitor.apply_results()
        monitor.flush()
    return monitor.reading["status"]


@pytest.fixture
def monitor(tmp_path):
    config = Config(name="cabin", model="cabin.enose", state_dir=tmp_path, device={})
    with closing(Journal(tmp_path, 1e6)) as journal:
        outbox = Outbox("cabin", journal, send=lambda _: None)
        monitor = Monitor(Setup(tmp_path, config, calibrated()), outbox, live=True)
        assert feed(monitor, Connected(DeviceInfo("board", ARRAY.channels)), AIR[:200]) == "none"
        yield monitor


def test_clean_air_does_not_stand_while_the_devices_clock_does(monitor):
    frozen = replace(AIR[200:201], times=np.array([AIR.times[199]]))
    monitor.advance(9)
    assert feed(monitor, frozen) == "none"
    monitor.advance(2)
    assert (feed(monitor, frozen), monitor.heartbeat()["state"]) == ("invalid", "fault")
    assert (feed(monitor, AIR[200:220]), monitor.heartbeat()["state"]) == ("none", "watching")


def test_clean_air_does_not_stand_while_a_pattern_waits_for_a_worker(monitor):
    assert feed(monitor, AIR[200:]) == "none"
    monitor.advance(2)
    assert monitor.reading["reason"] == "no worker"


def test_readings_from_before_a_restart_do_not_stand_after_it(monitor):
    monitor.take(AIR[200:220])
    monitor.outbox.save_soon()
    monitor.flush()
    restarted = Monitor(monitor.setup, monitor.outbox, live=True)
    restarted.apply_results()
    assert restarted.reading["status"] == "invalid"


def test_a_driver_that_hung_and_resumed_is_no_fault(monitor):
    assert feed(monitor, Lost("the driver has stopped answering")) == "invalid"
    assert (feed(monitor, AIR[200:220]), monitor.heartbeat()["state"]) == ("none", "watching")


def test_the_first_baseline_is_saved_and_then_neither_readings_nor_noise_rewrite_it(monitor):
    folder = monitor.setup.config.state_dir
    saved = read_state(folder)
    restarted = Monitor(monitor.setup, Outbox("", Journal(folder, 1e6), lambda _: None), live=True)
    assert restarted.heartbeat()["baseline"] == "verified"
    for row in range(200, 280):
        feed(monitor, AIR[row : row + 1], BadFrames(1, b"?"))
    assert read_state(folder).saved_at == saved.saved_at
