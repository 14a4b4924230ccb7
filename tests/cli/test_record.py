import json
import os
import pty
import signal
import subprocess
import termios
from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.rig import ENOSE
from enose_daemon.files.exposures import read_exposure_log
from enose_daemon.files.recording import open_recording
from enose_drivers.block import Stage
from enose_sim import FilmArray
from enose_sim.scenarios import bench_plan, in_turn
from enose_sim.serving import serve
from enose_sim.writers import write_exposure_log
from tests.cli.running import in_process, lines_until, running
from tests.service.harness import enose


@contextmanager
def bench(folder, device="lines", array=None, **options):
    with serve(device, array, **{"port": 0, "speed": 100, "period": 1.0, **options}) as emulator:
        (config := folder / "bench.toml").write_text(emulator.toml)
        yield config, emulator


def recording(config, output, *options, **streams):
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT, **streams}
    return running(*ENOSE, "record", config, "-o", output, *options, **streams)


def test_a_planned_run_calibrates(tmp_path, capsys):
    array = FilmArray(6, 2)
    releases = bench_plan(array.gases, levels=3, expose=150, recover=240)
    plan, output = write_exposure_log(tmp_path / "plan.csv", releases), tmp_path / "run.csv"
    with bench(tmp_path, array=array, releases=releases, speed=1000, period=3.0) as (config, _):
        done = enose("record", config, "-o", output, "--plan", plan)
    assert "12 exposures" in done.stdout, done.stderr
    advised = done.stdout.splitlines()[-1].split()[2:-1]
    in_process(*advised, tmp_path / "m.enose", "--engine=forward", "--json")
    assert json.loads(capsys.readouterr().out)["scores"]["accuracy"] > 0.9


@pytest.mark.parametrize("name", ["run.csv", "run.mcap"])
def test_ctrl_c_in_an_exposure_loses_nothing(tmp_path, name):
    with bench(tmp_path) as (config, device), recording(config, tmp_path / name) as process:
        lines_until(process, "Type the gas")
        print("CO 5 pmm\n=1+1 50 ppb", file=process.stdin, flush=True)
        assert "Not logged" in "".join(lines_until(process, "Press Enter"))
        device.inject("unplug")
        lines_until(process, " s  ")
        device.heal()
        lines_until(process, "connected to")
        process.send_signal(signal.SIGINT)
        summary = lines_until(process, "Recorded")[-1]
        assert process.wait() == 0
    samples = open_recording(tmp_path / name).read()
    [row] = read_exposure_log(tmp_path / "run-exposures.csv")
    assert f"Recorded {len(samples)} samples" in summary
    assert (row.analyte, row.concentration) == ("=1+1", pytest.approx(0.05))
    assert row.start < row.end == pytest.approx(samples.times[-1])


def test_a_terminal_shows_the_channels_and_is_left_as_it_was(tmp_path):
    ours, theirs = pty.openpty()
    before, streams = termios.tcgetattr(theirs), dict.fromkeys(["stdin", "stderr"], theirs)
    environment, shown = {**os.environ, "TERM": "xterm"}, b""
    with (
        bench(tmp_path) as (config, device),
        recording(config, tmp_path / "run.csv", env=environment, **streams) as process,
    ):
        channel = device.chamber.array.channels[-1].encode()
        for wanted, keys in (
            (channel, b"[red]tex\x7fa"),
            (b"> [red]tea_", b"\n"),
            (b"Enter", b"q\n"),
        ):
            while wanted not in shown:
                shown += os.read(ours, 65536)
            os.write(ours, keys)
        while b"\x1b[?25h" not in shown:  # the cursor is back
            shown += os.read(ours, 65536)
        assert process.wait() == 0
    assert termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)


def test_sniffs_drive_the_valve_and_get_a_file_each(tmp_path):
    releases = in_turn([{"ammonia": 50}, {"ethanol": 90}], start=100, expose=60, recover=100)
    plan = write_exposure_log(tmp_path / "plan.csv", releases)
    options = "--plan", plan, "--sniffs", "--purge", 20
    with bench(tmp_path, "jpl", releases=releases, speed=100, period=3.0) as (config, _):
        done = enose("record", config, "-o", tmp_path / "sniff.csv", *options)
    rows = read_exposure_log(tmp_path / "sniff-exposures.csv")
    labels = [(row.recording.name, row.analyte) for row in rows]
    assert labels == [("sniff-001.csv", "ammonia"), ("sniff-002.csv", "ethanol")], done.stderr
    stages = open_recording(rows[1].recording).read().stages
    assert (stages[0], stages[-1], np.count_nonzero(np.diff(stages))) == (
        Stage.REFERENCE,
        Stage.SAMPLE,
        1,
    )


def test_an_earlier_run_is_kept_and_a_missing_device_leaves_no_file(tmp_path):
    config = tmp_path / "bench.toml"
    config.write_text(f'[device]\ndriver = "lines"\nport = "{tmp_path}/absent"\ncolumns = ["s1"]\n')
    (earlier := tmp_path / "old.csv").write_text("precious")
    assert "never replaced" in enose("record", config, "-o", earlier).stderr
    assert "nothing was recorded" in enose("record", config, "-o", tmp_path / "new.csv").stderr
    assert (earlier.read_text(), len(list(tmp_path.iterdir()))) == ("precious", 2)
