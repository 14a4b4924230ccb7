"""What the daemon makes of its device's and its machine's faults."""

import signal
from dataclasses import replace

import pytest

from benchmarks import stepped_clock
from enose_sim import FilmArray
from enose_sim.scenarios import in_turn
from enose_sim.writers import write_recording
from tests.service.harness import (
    ALARM,
    ARRAY,
    LEAK,
    Rig,
    calibrated,
    journaled,
    live,
    start_leak,
)


def replayed(folder, samples):
    device = {"driver": "replay", "path": write_recording(folder / "in.csv", samples), "speed": 0}
    with Rig(folder, calibrated(), device) as daemon:
        assert daemon.start().wait() == 0, daemon.log
    return daemon


def test_an_unplugged_device_is_a_fault_and_never_clean_air(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        device.inject("unplug")
        daemon.expect("alert.fault", id="device", state="active")
        daemon.expect("reading", status="invalid", reason="no device")
        assert daemon.expect("reading")["status"] == "invalid"
        device.heal()
        daemon.expect("alert.fault", id="device", state="recovered")
        assert daemon.expect("health", part="device", gap=True)["samples"] > 0
        daemon.expect("reading", status="identified")
        assert [alert["state"] for alert in daemon.heard("alert.gas")] == ["active"]


def test_a_step_of_the_wall_clock_ends_no_shelf_and_stops_no_heartbeat(tmp_path):
    with live(tmp_path, bump={"every": "30d"}, command=stepped_clock.COMMAND) as (daemon, device):
        began = start_leak(daemon, device)["time"]
        daemon.ask("shelve", id=ALARM, seconds=3600)
        daemon.process.send_signal(signal.SIGUSR1)
        while (beat := daemon.expect("heartbeat"))["time"] < began + stepped_clock.YEAR:
            pass
        daemon.process.send_signal(signal.SIGUSR2)
        while daemon.expect("heartbeat")["time"] > beat["time"]:
            pass
        alarms = {each["id"]: each for each in daemon.ask("status")["alarms"]}
        assert "bump" not in alarms
        alarm = alarms[ALARM]
        assert (alarm["state"], alarm["shelved_for"]) == ("shelved", pytest.approx(3600, rel=0.2))


def test_channels_go_by_name_and_a_failed_one_is_reported_by_name(tmp_path):
    samples = ARRAY.recording(in_turn([LEAK]), 2400)
    samples.values[200:600, 1] = samples.values[200, 1]
    backwards = replace(samples, channels=samples.channels[::-1], values=samples.values[:, ::-1])
    daemon = replayed(tmp_path, backwards)
    [event] = journaled(daemon, "event.end")
    assert event["analytes"][0]["concentration"] == pytest.approx(LEAK["ammonia"], rel=0.2)
    changes = [each for each in journaled(daemon, "health") if each["part"] == "channel"]
    assert [(each["channel"], each["ok"]) for each in changes] == [("t2c1", False), ("t2c1", True)]


def test_an_untrained_gas_is_unknown_and_raises_an_alarm_with_no_config(tmp_path):
    wider = FilmArray(ARRAY.channels, 4, noise=5e-5)
    daemon = replayed(tmp_path, wider.recording(in_turn([{"acetone": 150}]), 1800))
    assert [event["status"] for event in journaled(daemon, "event.end")] == ["unknown"]
    assert journaled(daemon, "alert.unknown")[0]["state"] == "active"
