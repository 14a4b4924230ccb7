import signal

import pytest

from enose_daemon.files.model_file import write_model
from enose_daemon.types.errors import InputError
from tests.service.harness import ALARM, LIMIT, calibrated, live, start_leak, stop_leaks


def test_sighup_takes_a_good_model_and_limits_and_keeps_the_old_for_bad(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        before = daemon.ask("status")

        daemon.model.write_bytes(daemon.model.read_bytes()[:-9])
        daemon.process.send_signal(signal.SIGHUP)
        assert "damaged" in daemon.expect("health", part="config", ok=False)["text"]
        write_model(daemon.model, calibrated().model_copy(update={"calibrated_at": 1e9}))
        daemon.configure(alarm=[{"analyte": "ammonia", "above": 1e6}])
        with pytest.raises(InputError, match="above the calibrated range"):
            daemon.ask("reload")
        kept = daemon.ask("status")
        assert (kept["model"], kept["limits"]) == (before["model"], before["limits"])

        daemon.configure(alarm=[LIMIT, {**LIMIT, "above": 40}], workers={"count": 2})
        daemon.process.send_signal(signal.SIGHUP)
        assert "workers needs a restart" in daemon.expect("health", part="config", ok=True)["text"]
        daemon.expect("alert.gas", id="ammonia-40", state="active")
        assert daemon.ask("status")["calibrated_at"] == 1e9
        assert [alert["state"] for alert in daemon.heard("alert.gas", id=ALARM)] == ["active"]
        assert len(daemon.heard("event.start")) == 1


def test_an_event_goes_on_under_a_model_that_cannot_use_its_state(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        model = calibrated()
        renamed = tuple(name.upper() for name in model.channels)
        write_model(daemon.model, model.model_copy(update={"channels": renamed}))
        daemon.ask("reload")
        daemon.expect("reading", reason="warm-up")
        daemon.expect("reading", status="identified")
        stop_leaks(device)
        end = daemon.expect("event.end", status="identified")
        [start] = daemon.heard("event.start")
        assert (end["event_id"], end["start"]) == (start["event_id"], start["start"])
