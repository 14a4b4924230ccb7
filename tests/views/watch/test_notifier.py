"""`enose watch --exec` as a process, with real shell commands."""

import json
import subprocess
import sys
import time

import pytest

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR
from enose_daemon.views.watch import notifier
from enose_daemon.views.watch.bookmark import Bookmark
from tests.alarms.air import ammonia, gas
from tests.cli.running import running
from tests.client.puppet import Puppet
from tests.service.harness import ALARM, PATIENCE, enose, live, start_leak, stop_leaks

UNLESS_DOWN = "test ! -e down && cat >> told"


def watching(folder, address, command=UNLESS_DOWN, *options):
    watch = [sys.executable, "-m", "enose_daemon", "watch", address.publish, "--exec", command]
    options = ["--bookmark", "place.json", *options]
    return running(*watch, *options, stdout=subprocess.DEVNULL, cwd=folder)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def told(folder, **fields):
    path = folder / "told"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [each for each in map(json.loads, lines) if fields.items() <= each.items()]


def test_a_failing_command_is_a_fault_and_loses_nothing_across_a_restart(tmp_path):
    (tmp_path / "down").touch()
    with live(tmp_path) as (daemon, device):
        with watching(tmp_path, daemon.address):
            daemon.until(lambda: daemon.ask("status")["notifiers"])
            start_leak(daemon, device)
            daemon.expect("alert.fault", id="notifier", state="active")
            assert "is failing: the command exited with 1" in enose("status", daemon.config).stdout
        stop_leaks(device)
        daemon.expect("alert.gas", state="recovered")
        (tmp_path / "down").unlink()
        with watching(tmp_path, daemon.address):
            until(lambda: told(tmp_path, id="notifier", state="recovered"))
            assert enose("ack", daemon.config, ALARM).returncode == 0
            [cleared] = until(lambda: told(tmp_path, id=ALARM, state="cleared"))
    assert f"by {cleared['operator']}" in cleared["summary"]
    alerts = [each["seq"] for each in daemon.messages if each["topic"].startswith("alert.")]
    assert [each["seq"] for each in told(tmp_path) if each["seq"] in alerts] == alerts


def test_a_refused_message_holds_back_no_alarm_which_calls_until_acknowledged(tmp_path):
    refuses_silence = "grep -F alert. >> told"
    name = "$(touch surprise)"
    with Puppet(analytes=[Analyte(name=name, unit="ppm")]) as daemon:
        daemon.stop()
        with watching(tmp_path, daemon.address, refuses_silence, "--patience=2", "--remind=1"):
            place = tmp_path / "place.json"
            until(lambda: place.exists() and "silence" in place.read_text())
            daemon.smell(gas(name, 80))
            daemon.start()
            reminder = until(lambda: told(tmp_path, reminder=True))[0]
    assert told(tmp_path)[0]["summary"].startswith(f"alarm {name}-20 active")
    assert reminder["summary"].startswith(f"reminder: alarm {name}-20 active")
    assert not (tmp_path / "surprise").exists()


def test_a_bookmark_of_version_1_is_resumed_from(tmp_path):
    (tmp_path / "place.json").write_text('{"bookmark": 1, "journal": "first", "seq": 1}')
    with Puppet() as daemon:
        daemon.smell(ammonia(30))
        daemon.smell(CLEAN_AIR)
        with watching(tmp_path, daemon.address, UNLESS_DOWN, "--patience=2"):
            until(lambda: told(tmp_path))
            daemon.stop()
            until(lambda: told(tmp_path, topic="silence"))
    assert [each.get("seq") for each in told(tmp_path)] == [2, None]


def test_a_command_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(notifier, "TIME_LIMIT", 0.05)
    assert "stopped after" in notifier.run_command("sleep 1000", b"")


@pytest.mark.parametrize(
    ("text", "cause"), [("my notes", "not a bookmark"), ('{"bookmark": 3}', "version 3")]
)
def test_a_file_that_is_not_our_bookmark_is_left_alone(tmp_path, text, cause):
    (path := tmp_path / "place.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Bookmark(path)
    assert path.read_text() == text
