"""Starts a real daemon in a test.

with live(tmp_path) as (daemon, device):
    device.release(LEAK, seconds=300)
    daemon.expect("alert.gas", state="active")
    assert daemon.ask("status")["state"] == "alarm"
"""

import socket
import subprocess
from contextlib import contextmanager
from dataclasses import replace

from benchmarks.cabin import ALARM, ARRAY, LEAK, LIMIT, STEP, calibrated, replay
from benchmarks.rig import ENOSE, PATIENCE, Rig
from enose_daemon.service.storage.journal import read_journal
from enose_sim.serving import serve

__all__ = ["ALARM", "ARRAY", "LEAK", "LIMIT", "PATIENCE", "Rig", "calibrated", "replay"]

SPEED = 150
FOR_EVER = 1e9


@contextmanager
def live(folder, device="lines", array=ARRAY, model=None, command=ENOSE, timeout=None, **keys):
    """A daemon with one limit, past its warm-up, and the emulator that it reads."""
    settings = {"timeout": timeout} if timeout else {}
    keys = {"alarm": [LIMIT], **keys}
    with (
        serve(device, array, speed=SPEED, period=STEP, port=0) as emulator,
        Rig(folder, model or calibrated(), emulator.table | settings, **keys) as daemon,
    ):
        daemon.command = command
        daemon.start().until(
            lambda: daemon.heard("reading", status="none") or is_unverified(daemon)
        )
        if is_unverified(daemon):  # the model has not met this converter
            daemon.ask("zero")
        daemon.expect("reading", status="none")
        yield daemon, emulator


def is_unverified(daemon):
    return bool(daemon.heard("alert.fault", id="zero-due"))


def start_leak(daemon, emulator):
    """Ammonia until `stop_leaks`. Gives the alert."""
    emulator.release(LEAK, FOR_EVER)
    return daemon.expect("alert.gas", id=ALARM, state="active")


def stop_leaks(emulator):
    releases = emulator.chamber.releases
    releases[:] = [replace(each, end=min(each.end, emulator.now)) for each in releases]


def journaled(daemon, topic=""):
    return [each for each in read_journal(daemon.state_dir) if each["topic"].startswith(topic)]


def enose(*arguments, **options):
    command = [*ENOSE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def free_endpoint():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"
