"""The daemon with each driver, under the seccomp filters of the shipped systemd unit."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from enose_sim.serving import serve
from tests.drivers.rig import DEVICES
from tests.service.harness import ARRAY, ENOSE, SPEED, STEP, Rig, calibrated, replay

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")

UNIT = Path(__file__).parents[2] / "systemd" / "enose@.service"
SANDBOXED = [sys.executable, Path(__file__).with_name("sandboxed.py"), UNIT]


@pytest.mark.parametrize(
    "forbidden",
    ["import mmap; mmap.mmap(-1, 4096, prot=7)", "import os; os.chown('.', -1, -1)"],
)
def test_the_sandbox_forbids_what_the_unit_does(forbidden):
    done = subprocess.run([*SANDBOXED, sys.executable, "-c", forbidden], capture_output=True)
    assert b"PermissionError" in done.stderr


def assert_it_reads_and_records(daemon):
    daemon.command = [*SANDBOXED, *ENOSE]
    daemon.start().expect("health", part="device", ok=True)
    daemon.until(lambda: daemon.heard("health", part="workers", ok=True))
    assert daemon.ask("status")["device"]
    assert daemon.stop() == 0
    assert list(daemon.state_dir.glob("recordings/*.mcap"))


@pytest.mark.parametrize("device", DEVICES)
def test_each_instruments_driver_works(device, tmp_path):
    channels = tuple(f"film{n}" for n in range(1, 9)) if device == "jpl" else ARRAY.channels
    with serve(device, ARRAY, speed=SPEED, period=STEP) as emulator:
        model = calibrated().model_copy(update={"unit": emulator.unit, "channels": channels})
        with Rig(tmp_path, model, emulator.table) as daemon:
            assert_it_reads_and_records(daemon)


def test_the_replay_of_a_csv_works(tmp_path):
    device = replay(tmp_path / "flight.csv", [], 3000, speed=1)
    with Rig(tmp_path, calibrated(), device) as daemon:
        assert_it_reads_and_records(daemon)
