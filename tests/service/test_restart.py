import signal
import sqlite3
from contextlib import closing

import pytest

from enose_daemon.files.model_file import write_model
from enose_daemon.service.state import read_state
from enose_daemon.types.data import pack
from enose_sim import Release
from tests.service.harness import (
    ALARM,
    LEAK,
    LIMIT,
    Rig,
    calibrated,
    enose,
    journaled,
    live,
    replay,
    start_leak,
    stop_leaks,
)


def test_a_kill_during_a_leak_loses_neither_baseline_nor_event_nor_alarm(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        daemon.ask("ack")
        daemon.stop(signal.SIGKILL)
        write_model(daemon.model, calibrated().model_copy(update={"calibrated_at": 1e9}))
        daemon.start().expect("health", part="daemon", gap=True)
        for _ in range(20):
            reading = daemon.expect("reading", status="identified")
        assert reading["analytes"][0]["concentration"] == pytest.approx(LEAK["ammonia"], rel=0.2)
        assert reading["event_id"] == 1
        status = daemon.ask("status")
        assert status["calibrated_at"] == 1e9
        assert {each["id"]: each["state"] for each in status["alarms"]}[ALARM] == "acknowledged"

        stop_leaks(device)
        assert daemon.expect("event.end", event_id=1)["analytes"][0]["name"] == "ammonia"
        states = [alert["state"] for alert in daemon.heard("alert.gas")]
        assert states == ["active", "acknowledged", "cleared"]
        assert len(journaled(daemon, "event.start")) == 1


def test_an_event_that_waits_for_a_worker_survives_a_kill(tmp_path):
    workers = {"workers": f"ipc://{tmp_path.parent}/w"}
    with live(tmp_path, bus=workers, workers={"count": 0, "timeout": 1000}) as (daemon, device):
        device.release(LEAK, 240)
        daemon.until(lambda: daemon.ask("ack") and "EventEnd" in waiting_kinds(daemon))
        daemon.stop(signal.SIGKILL)
        daemon.configure(workers={"count": 1})
        daemon.start().expect("alert.gas", state="active")
        assert daemon.expect("event.end", event_id=1)["analytes"][0]["name"] == "ammonia"


def waiting_kinds(daemon):
    return {output["kind"] for output in read_state(daemon.state_dir).backlog}


def test_another_device_gets_a_warning_and_not_the_old_baseline(tmp_path):
    with live(tmp_path, "cmos") as (daemon, device):
        start_leak(daemon, device)
        first = daemon.ask("status")["device"]
        daemon.stop()
        write_model(daemon.model, calibrated().model_copy(update={"device": first}))
        device.inject("impostor")
        refusal = daemon.start().expect("health", part="state", ok=False)
        assert f"belongs to {first}" in refusal["text"]
        assert daemon.expect("event.end", event_id=1)["status"] == "invalid"
        assert f"calibrated on {first}" in daemon.expect("health", part="model", ok=False)["text"]
        assert {ALARM, "state"} <= {alarm["id"] for alarm in daemon.ask("status")["alarms"]}
        assert len(list(daemon.state_dir.glob("refused-*"))) == 1


@pytest.fixture
def stopped(tmp_path):
    """A daemon that has raised an alarm and stopped."""
    device = replay(tmp_path / "flight.csv", [Release(600, 900, LEAK)], 800)
    with Rig(tmp_path, calibrated(), device, alarm=[LIMIT]) as daemon:
        assert daemon.start().wait() == 0
        yield daemon


def alter_state(daemon, change):
    with closing(sqlite3.connect(daemon.state_dir / "journal.db")) as database, database:
        [(state,)] = database.execute("SELECT value FROM saved WHERE name = 'state'")
        database.execute("UPDATE saved SET value = ? WHERE name = 'state'", [change(state)])
    return change(state)


def test_a_damaged_state_is_refused_kept_and_reported(stopped):
    damaged = alter_state(stopped, lambda state: state[:99] + bytes([state[99] ^ 1]) + state[100:])
    assert stopped.start().wait() == 0
    [kept] = stopped.state_dir.glob("refused-*")
    assert kept.read_bytes() == damaged
    alert = next(each for each in journaled(stopped, "alert.fault") if each["id"] == "state")
    assert str(kept) in alert["text"]
    assert [each["event_id"] for each in journaled(stopped, "event.start")] == [1, 2]


def test_a_start_with_the_wrong_model_costs_no_baseline(stopped):
    before = read_state(stopped.state_dir)
    write_model(stopped.model, calibrated().model_copy(update={"channels": tuple("abcdefgh")}))
    assert stopped.start().wait() == 1
    assert pack(read_state(stopped.state_dir).stream) == pack(before.stream)


def test_a_newer_state_is_refused_by_name_and_untouched(stopped):
    alter_state(stopped, lambda state: b"\x07" + state[1:])
    before = (stopped.state_dir / "journal.db").read_bytes()
    assert stopped.start().wait() == 1
    assert "saved state has format version 7" in stopped.log
    checked = enose("check", stopped.config)
    assert checked.returncode
    assert "format version 7" in checked.stdout + checked.stderr
    assert (stopped.state_dir / "journal.db").read_bytes() == before
