"""Runs the commands of the how-to pages, on emulated boards and made-up files."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pytest

from enose_daemon import api
from enose_sim.devices.bme688 import Bme688Board
from enose_sim.scenarios import bench_plan, in_turn
from enose_sim.serving import serve
from enose_sim.writers import write_exposure_log
from tests.calibration.street import saved, street
from tests.cli.running import in_process
from tests.files.kit import bmerawdata
from tests.service.harness import FOR_EVER, Rig, enose

PAGES = Path(__file__).parents[1] / "docs" / "howto"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def commands_of(page, port=""):
    """The arguments of each command in the page's shell blocks."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (PAGES / page).read_text("utf-8"), re.M | re.S)
    lines = (shlex.split(line)[1:] for line in "".join(blocks).splitlines())
    return [[port if word.startswith("/dev/") else word for word in line] for line in lines]


def daemon_of(command, folder):
    """What `enose run CONFIG` starts, but on endpoints of its own."""
    assert command[0] == "run"
    config = tomllib.loads(Path(command[1]).read_text("utf-8"))
    (folder := folder / "daemon").mkdir()
    return Rig(folder, api.read_model(config["model"]), config["device"])


def named_by(daemon, board, gas, ppm):
    daemon.start().expect("reading")
    while daemon.ask("status")["reading"].get("reason", "zero").count("zero") == 0:
        daemon.expect("reading")
    daemon.ask("zero")
    daemon.expect("reading", status="none")
    board.release({gas: ppm}, FOR_EVER)
    return daemon.expect("reading", status="identified")["analytes"][0]["name"]


def test_a_board_is_set_up_recorded_calibrated_and_run(tmp_path):
    gases = Bme688Board.default_array(2).gases
    plan = bench_plan(gases, levels=3, repeats=1)
    write_exposure_log(Path("plan.csv"), plan)
    with serve("bme688", speed=600, port=0) as board:
        listing, init, record, calibrate, run = commands_of("arduino.md", board.address)
        in_process(*listing)
        in_process(*init)
    # The plan counts from the first sample, so the board starts again.
    port = int(board.address.rpartition(":")[2])
    with serve("bme688", releases=plan, speed=1000, port=port) as board:
        assert enose(*record).returncode == 0
        in_process(*calibrate)
    with (
        serve("bme688", speed=300, port=port) as board,
        daemon_of(run, tmp_path) as daemon,
    ):
        assert named_by(daemon, board, "ammonia", 60) == "ammonia"


def write_kit(array, sensors=4):
    """Each sensor is another unit of the array. Tags 2 and 3 are its two gases."""
    turns = in_turn([{gas.name: 0.5 * gas.high} for gas in array.gases] * 3)
    rows = []
    for sensor in range(sensors):
        unit = array.another_unit(sensor + 1, spread=0.05)
        samples = unit.recording(turns, turns[-1].end + 480, Bme688Board.default_period, sensor)
        ohms = 2e5 * (1 + sensor / 4) * unit.resistance / samples.values
        for cycle, time in enumerate(samples.times):
            turn = next((n for n, each in enumerate(turns) if each.start <= time < each.end), None)
            rows += [
                {
                    "sensor_index": sensor,
                    "timestamp_since_poweron": round(1000 * (time + step)) + sensor,
                    "resistance_gassensor": round(ohms[cycle, step], 1),
                    "heater_profile_step_index": step,
                    "label_tag": 1 if turn is None else 2 + turn % 2,
                }
                for step in range(10)
            ]
    rows.sort(key=lambda row: row["timestamp_since_poweron"])
    Path("kit.bmerawdata").write_text(bmerawdata(rows, profiles=["one"] * sensors), "utf-8")
    names = enumerate(["Room", *array.names], 1)
    labels = [{"labelTag": tag, "labelName": name} for tag, name in names]
    Path("kit.bmelabelinfo").write_text(json.dumps({"labelInformation": labels}), "utf-8")


def test_a_kits_model_runs_on_a_board_with_one_sensor(tmp_path, capsys):
    array = Bme688Board.default_array(2)
    write_kit(array)
    with serve("bme688", array, speed=300, port=0) as board:
        calibrate, analyze, export, init, run = commands_of("bme688.md", board.address)
        in_process(*calibrate)
        in_process(*analyze)
        assert "Accuracy: 100.0% of 6" in capsys.readouterr().err
        in_process(*export)
        assert len(api.read("kit.csv").channels) == 40
        in_process(*init)
        with daemon_of(run, tmp_path) as daemon:
            assert named_by(daemon, board, "ethanol", 0.5 * array.gases[1].high) == "ethanol"


def test_a_model_from_beside_a_reference_analyser(tmp_path):
    table, later = street(200), street(50, 200)
    saved("street.csv", table)
    saved("sensors.csv", table, [0, 3, 4, 5, 6, 7, 8])
    saved("analyser.csv", table, [0, 1, 2])
    saved("later.csv", later)
    saved("autumn.csv", street(72, 4000, drift=1.1))
    for command in commands_of("reference-analyser.md"):
        in_process(*command)
    amounts = np.loadtxt("amounts.csv", delimiter=",", skiprows=1)
    assert np.median(np.abs(amounts / later[:, :3] - 1)[:, 1:]) < 0.05

    device = {"driver": "replay", "path": str(tmp_path / "later.csv"), "speed": 18_000}
    limit = {"analyte": "CO", "above": 1.0}
    with Rig(tmp_path, api.read_model("street.enose"), device, alarm=[limit]) as daemon:
        assert daemon.start().expect("alert.gas", state="active")["analyte"] == "CO"
        assert "no clean air to zero" in enose("zero", daemon.config).stderr
