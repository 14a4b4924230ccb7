import socket
import subprocess
import tomllib
from contextlib import contextmanager
from pathlib import Path

import pytest

from enose_daemon.files.recording import open_recording
from enose_drivers.notices import Lost
from tests.drivers.rig import connected
from tests.service.harness import ENOSE, PATIENCE, enose


@contextmanager
def simulating(*arguments):
    command = [*ENOSE, "simulate", *map(str, arguments)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()
            assert process.wait(PATIENCE) == 0, process.stderr.read()


def test_it_serves_the_device_that_its_files_describe_and_obeys_what_is_typed(tmp_path):
    with simulating("jpl", "--into", tmp_path, "--speed", 300) as (process, address):
        device = tomllib.loads((tmp_path / "enose.toml").read_text())["device"]
        assert device["port"] == address
        with connected(device) as rig:
            rig.take()
            process.stdin.write("nonsense\nethanol 200\n")
            assert process.stdout.readline().endswith("ethanol 200 ppm\n")
            rig.until(lambda: (rig.blocks[-1].values[-1] / rig.values[0]).mean() > 1.005)
            process.stdin.write("clean\nunplug\n")
            assert process.stdout.readline().endswith("clean air\n")
            rig.notice(Lost)
    bench, info = open_recording(tmp_path / "bench.csv"), rig.connection.info
    assert (bench.channels, bench.unit) == (info.channels, info.unit)
    assert not Path(address).parent.exists()


@pytest.mark.parametrize("option", ["--tour", "--plan"])
def test_it_releases_gases_by_itself_once_a_client_listens(tmp_path, option):
    plan = tmp_path / "plan.csv"
    plan.write_text("start,end,analyte,concentration,unit\n60,1e6,ammonia,50,ppm\n")
    options = [option, plan] if option == "--plan" else [option]
    with (
        simulating("lines", "--port", 0, "--speed", 500, *options) as (process, address),
        socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))),
    ):
        assert process.stdout.readline().endswith("ammonia 50 ppm\n")


def test_with_a_plan_it_leaves_the_recording_to_the_user(tmp_path):
    plan = tmp_path / "exposures.csv"
    plan.write_text("start,end,analyte,concentration,unit\n60,120,ammonia,50,ppm\n")
    with simulating("lines", "--into", tmp_path, "--plan", plan) as (process, _):
        process.stderr.readline()
        assert process.stderr.readline().startswith("  enose record")
    assert {path.name for path in tmp_path.iterdir()} == {"enose.toml", plan.name}


def test_it_overwrites_nothing(tmp_path):
    (mine := tmp_path / "bench.csv").write_text("mine")
    done = enose("simulate", "lines", "--into", tmp_path)
    assert (done.returncode, mine.read_text()) == (1, "mine")
    assert "bench.csv exists" in done.stderr


def test_a_port_in_use_gets_the_remedy():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = enose("simulate", "scpi", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "Choose another --port" in done.stderr


def test_oxide_sensors_lose_much_of_their_resistance_in_gas(tmp_path):
    with simulating("lines", "--into", tmp_path, "--sensors", "oxide"):
        values = open_recording(tmp_path / "bench.csv").read().values
    assert (values / values[0]).min() < 0.7
    assert "Use `lines`" in enose("simulate", "nidaq", "--sensors", "oxide").stderr
