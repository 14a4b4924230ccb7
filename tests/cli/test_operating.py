"""The operator's commands and the docs' subscribers, against a real daemon."""

import json
import re
import signal
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from benchmarks.rig import ENOSE
from tests.cli.running import lines_until, running
from tests.service.harness import ALARM, LEAK, enose, journaled, live, start_leak, stop_leaks

DOCS = Path(__file__).parents[2] / "docs"


def examples(daemon):
    text = (DOCS / "messages.md").read_text()
    text = text.replace("tcp://127.0.0.1:5556", daemon.address.publish)
    text = text.replace("tcp://127.0.0.1:5557", daemon.address.control)
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def shown_at(url):
    with build_opener(ProxyHandler({})).open(f"{url}state") as reply:
        return json.load(reply)[0]


def test_an_operators_day(tmp_path):
    with live(tmp_path) as (daemon, device):
        config = daemon.config
        quiet = enose("status", config)
        assert quiet.returncode == 0
        assert "clean air" in quiet.stdout
        assert "zero        due in " in quiet.stdout
        assert "No limit is set for ethanol, toluene" in quiet.stdout
        assert enose("zero", daemon.address.control).returncode == 0
        assert daemon.ask("status")["baseline"] == "verified"

        with running(*ENOSE, "bump", config, "ammonia", LEAK["ammonia"], "--json") as bump:
            daemon.until(lambda: any("bump" in m["text"] for m in daemon.heard("health")))
            start_leak(daemon, device)
            assert json.loads(bump.stdout.read())["ok"]
            assert bump.wait() == 0

        alarmed = enose("status", daemon.address.publish, "--json")
        status = json.loads(alarmed.stdout)
        assert (alarmed.returncode, status["state"]) == (2, "alarm")
        assert (ALARM, "active") in [(alarm["id"], alarm["state"]) for alarm in status["alarms"]]

        with running(*ENOSE, "ui", config, "--port", "0") as ui:
            url = ui.stdout.readline().strip()
            daemon.until(lambda: shown_at(url)["analytes"])
            assert shown_at(url)["analytes"][0]["alarming"]

        assert "shelved for 30 min" in enose("shelve", config, ALARM, "--for", "30min").stdout
        assert f"{ALARM} active" in enose("shelve", config, "ammonia", "--for", "0").stdout
        wrong = enose("ack", config, "amonia")
        assert wrong.returncode == 1
        assert ALARM in wrong.stderr

        stop_leaks(device)
        daemon.expect("event.end")
        daemon.expect("heartbeat")
        daemon.until(lambda: daemon.heard("heartbeat")[-1]["state"] == "watching")
        daemon.configure(alarm=[{"analyte": "ammonia", "abov": "a slip"}])
        assert f"{ALARM} cleared" in enose("ack", config).stdout

        daemon.stop()
        gone = enose("status", config, "--json", "--timeout", "0.2")
        assert (gone.returncode, json.loads(gone.stdout)["state"]) == (3, "silent")


def test_subscribers_that_come_late_get_the_journal_once_across_a_crash(tmp_path):
    with live(tmp_path) as (daemon, device):
        start_leak(daemon, device)
        listener, catcher, acknowledger = examples(daemon)
        with (
            running(sys.executable, "-c", listener) as plain,
            running(sys.executable, "-c", catcher) as catching,
            running(*ENOSE, "watch", daemon.config, "--json", "--since", "0") as watch,
        ):
            lines_until(plain, "heartbeat")
            caught, watched = lines_until(catching, "alert.gas"), lines_until(watch, "alert.gas")
            daemon.stop(signal.SIGKILL)
            daemon.start()
            with running(sys.executable, "-c", acknowledger):
                daemon.expect("alert.gas", state="acknowledged")
            last = daemon.expect("heartbeat")["seq"]
            caught += lines_until(catching, f"{last} ")
            watched += lines_until(watch, f'"seq": {last}')
        journal = journaled(daemon)[:last]
    assert caught == [f"{message['seq']} {message['topic']}\n" for message in journal]
    assert [message for message in map(json.loads, watched) if "seq" in message] == journal
