import subprocess
import sys
from typing import get_args

import psutil
import pytest

from benchmarks.rig import ENOSE
from enose_sim.serving import Device


@pytest.mark.parametrize("device", get_args(Device))
def test_the_demo_names_its_gases_and_leaves_nothing_behind(device, tmp_path, monkeypatch):
    monkeypatch.setenv("ENOSE_DEMO_UNDER_TEST", str(tmp_path))
    command = [*ENOSE, "demo", "--device", device]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    found = [line.split(" found ")[1] for line in done.stdout.splitlines() if " found " in line]
    assert [line.split()[0] for line in found[:4]] == ["ammonia", "ethanol", "toluene", "acetone"]
    assert "ammonia" in found[4]
    assert "ethanol" in found[4]
    assert "alarm ammonia-30 active" in done.stdout
    assert not list(tmp_path.iterdir())
    environments = [each.info["environ"] or {} for each in psutil.process_iter(["environ"])]
    assert not [each for each in environments if each.get("ENOSE_DEMO_UNDER_TEST") == str(tmp_path)]


def test_a_device_whose_extra_is_missing_names_the_install_line():
    code = "import sys; sys.modules['grpc'] = None; import enose_daemon.__main__"
    command = [sys.executable, "-c", code, "demo", "--device", "nidaq"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr == 'enose: nidaq needs an extra: run `pip install ".[ni]"` in the checkout\n'
