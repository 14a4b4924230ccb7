"""Every command on Windows, as a user types it. `make test-windows` runs these under Wine."""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener
from uuid import uuid4

import pytest

from enose_daemon.cli.main import COMMANDS
from enose_daemon.client import Address, Subscription
from enose_daemon.operating_system import (
    OWN_PROCESS_GROUP,
    WINDOWS,
    kill_process_group,
    private_endpoint,
)
from enose_sim.serving import serve
from tests.cli.running import in_process, json_lines, lines_until, running

pytestmark = pytest.mark.skipif(not WINDOWS, reason="other tests cover these commands elsewhere")

ENOSE = [sys.executable, "-m", "enose_daemon"]
PATIENCE = 120
# Only a console can send Ctrl-C, and the tests have none.
ENOSE_UNTIL_A_FILE_EXISTS = """
import os, signal, sys, threading, time
def interrupt(trigger):
    while not os.path.exists(trigger):
        time.sleep(0.1)
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt, args=[sys.argv.pop(1)], daemon=True).start()
import enose_daemon.__main__
"""
TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def enose(line, folder, exit_code=0, **options):
    """Run a command to its end, and return all that it printed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run([*ENOSE, *line.split()], cwd=folder, **pipes, **options)
    printed = done.stdout.decode(errors="replace")
    assert done.returncode == exit_code, printed
    assert "Traceback" not in printed
    return printed


@contextmanager
def started(line, folder):
    """Run a command beside the test, and end it as Ctrl-C does, unless it has ended."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT}
    trigger = folder / f"{uuid4()}.stop"
    command = [sys.executable, "-c", ENOSE_UNTIL_A_FILE_EXISTS, trigger, *line.split()]
    with running(*command, cwd=folder, errors="replace", bufsize=1, **pipes) as process:
        yield process
        if process.poll() is None:
            trigger.touch()
            printed = process.stdout.read()
            assert process.wait() in (0, 130), printed
            assert "Traceback" not in printed


def wait_for(subscription, topic, **fields):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        message = subscription.receive(1)
        if message and message["topic"] == topic and fields.items() <= message.items():
            return message
    raise AssertionError(f"no {topic} with {fields}")


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """The tutorial up to its model, in a folder whose name has a space and is not in cp1252."""
    folder = tmp_path_factory.mktemp("bench") / "Labor Łódź"
    folder.mkdir()
    plan = re.search(r"^start,end,.*?\n(?=END|```)", TUTORIAL.read_text("utf-8"), re.M | re.S)
    (folder / "plan.csv").write_text(plan[0])
    with started("simulate lines --into . --plan plan.csv --speed 200", folder) as board:
        lines_until(board, "enose record")
        address = Address(private_endpoint(folder, "publish"), private_endpoint(folder, "control"))
        with (folder / "enose.toml").open("a") as config:
            config.write(f'[bus]\npublish = "{address.publish}"\ncontrol = "{address.control}"\n')
        assert "and 8 exposures" in enose("record enose.toml --plan plan.csv -o run.csv", folder)
        enose("calibrate run.csv --exposures run-exposures.csv -o model.enose", folder)
        yield folder, board, address


@contextmanager
def daemon_in(folder, address):
    with started("run enose.toml", folder) as daemon, Subscription(address) as subscription:
        lines_until(daemon, "a worker is ready")
        yield subscription


def test_the_tutorial_leads_to_an_acknowledged_alarm_that_outlasts_a_restart(bench):
    folder, board, address = bench
    assert "is ready to run" in enose("check enose.toml", folder)
    with daemon_in(folder, address) as subscription:
        wait_for(subscription, "reading", status="none")
        assert "takes this air as clean" in enose("zero enose.toml", folder)
        assert "another daemon is using it" in enose("run enose.toml", folder, exit_code=1)
        assert "its device was left alone" in enose("check enose.toml", folder)
        board.stdin.write("ammonia 50\n")
        wait_for(subscription, "alert.gas", state="active")
        enose("ack enose.toml ammonia", folder)
        assert "has reloaded" in enose("reload enose.toml", folder)
    with daemon_in(folder, address) as subscription:
        assert "ammonia-20 acknowledged" in enose("status enose.toml", folder, exit_code=2)
        with started("watch enose.toml --json", folder) as watch:
            lines_until(watch, "ammonia")
        with started("ui enose.toml --port 0", folder) as ui:
            url = re.search(r"http://\S+", lines_until(ui, "http://")[-1])[0]
            with build_opener(ProxyHandler({})).open(url) as page:
                assert b"<title>" in page.read()
        board.stdin.write("clean\n")
        wait_for(subscription, "alert.gas", state="cleared")
    enose("report state -o journal.html", folder)
    assert "ammonia-20" in (folder / "journal.html").read_text("utf-8")


def test_the_bench_commands_write_and_replace_their_files(bench, monkeypatch, capsys):
    monkeypatch.chdir(folder := bench[0])
    for _ in range(2):
        in_process("export", "run.csv", "-o", "plain.csv")
    in_process("report", "model.enose", "-o", "model.html")
    in_process("report", "run.csv", "--config", "enose.toml", "-o", "run.html")
    assert "ethanol" in (folder / "model.html").read_text("utf-8")
    assert "ammonia-20" in (folder / "run.html").read_text("utf-8")
    capsys.readouterr()
    in_process("analyze", "plain.csv", "--model", "model.enose", "--json")
    assert [each["status"] for each in json_lines(capsys.readouterr().out)] == ["identified"] * 8
    assert not list(folder.glob(".*.part"))


def test_record_takes_typed_lines_from_a_pipe(tmp_path):
    with serve("lines", speed=50) as board:
        (tmp_path / "board.toml").write_text(board.toml)
        with started("record board.toml -o run.mcap", tmp_path) as record:
            for typed, shown in ("ammonia 50 ppm\n", "connected"), ("q\n", "ammonia 50 ppm."):
                lines_until(record, shown)
                record.stdin.write(typed)
            lines_until(record, "Next: enose calibrate")
            assert record.wait(PATIENCE) == 0
    assert "ammonia,50" in (tmp_path / "run-exposures.csv").read_text()


@pytest.mark.parametrize("device", ["cmos", "nidaq", "scpi"])
def test_each_other_driver_reads_its_emulator(device, tmp_path, capsys):
    with serve(device, speed=50) as emulator, pytest.raises(SystemExit, match=r"new\.enose"):
        (tmp_path / "new.toml").write_text(emulator.toml)
        in_process("check", tmp_path / "new.toml", "--json")
    assert json.loads(capsys.readouterr().out)["samples"] >= 8


def test_the_demo_names_its_gases(tmp_path):
    assert "5 of 5 releases" in enose("demo", tmp_path)


@pytest.mark.parametrize("name", [name for group in COMMANDS.values() for name in group])
def test_every_command_loads(name, capsys):
    in_process(name, "--help")
    assert f"enose {name}" in capsys.readouterr().out


def test_an_ipc_endpoint_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "a.toml").write_text('device = {}\n[bus]\ncontrol = "ipc://control"\n')
    assert "Windows has no ipc://" in enose("check a.toml", tmp_path, exit_code=1)


def test_a_command_that_hangs_can_be_ended():
    hang = [sys.executable, "-c", "print(flush=True); import time; time.sleep(1000)"]
    with running(*hang, **OWN_PROCESS_GROUP) as process:
        process.stdout.readline()
        kill_process_group(process)
        assert process.wait(PATIENCE)


def test_a_missing_com_port_gets_the_remedy(tmp_path):
    (tmp_path / "a.toml").write_text('[device]\ndriver = "cmos"\nport = "COM250"\n')
    assert "no such port" in enose("check a.toml", tmp_path, exit_code=1)
