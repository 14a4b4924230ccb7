"""Models of sniffs, through the commands and the daemon."""

import pytest

from enose_daemon.cli.analyze import analyze
from enose_daemon.cli.calibrate import calibrate
from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.model_file import read_model
from tests.cli.running import json_lines
from tests.service.harness import Rig
from tests.stream.sniffing import ARRAY, CLASSES, cycles, sniff, write_classes, write_sniff

FIRST, SECOND, THIRD = ARRAY.names


def whole(model, folder, blocks, capsys):
    paths = [write_sniff(folder / f"new{n}.csv", block) for n, block in enumerate(blocks)]
    capsys.readouterr()
    analyze(*paths, model=model, whole=True, json=True)
    return json_lines(capsys.readouterr().out)


def verdicts(results):
    return [r["analytes"][0]["name"] if r["analytes"] else r["status"] for r in results]


@pytest.fixture(scope="module")
def two_gases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    calibrate(write_classes(folder / "sniffs", names=[FIRST, SECOND, "blank"]), output=folder / "m")
    return folder / "m"


def test_each_file_gets_a_name_or_says_why_not(two_gases, tmp_path, capsys):
    blocks = [sniff(name, 100) for name in CLASSES] + [sniff(FIRST)[:25]]
    found = verdicts(whole(two_gases, tmp_path, blocks, capsys))
    assert found == [FIRST, SECOND, "unknown", "none", "invalid"]


def test_a_few_sniffs_add_a_gas(two_gases, tmp_path, capsys):
    more = write_classes(tmp_path / "more", names=[THIRD])
    calibrate(more, extend=two_gases, output=tmp_path / "m")
    blocks = [sniff(name, 100) for name in CLASSES]
    assert verdicts(whole(tmp_path / "m", tmp_path, blocks, capsys)) == [*ARRAY.names, "none"]


@pytest.fixture(scope="module")
def measuring(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts")
    rows = ["recording,analyte,concentration,unit"]
    for gas in ARRAY.gases:
        for share in (0.1, 0.2, 0.4, 0.7, 1):
            path = write_sniff(folder / f"{len(rows)}.csv", sniff(gas.name, len(rows), share=share))
            rows.append(f"{path.name},{gas.name},{share * gas.high},ppm")
    (folder / "log.csv").write_text("\n".join(rows))
    calibrate(exposures=folder / "log.csv", output=folder / "m")
    return folder / "m"


def test_sniffs_with_amounts_are_measured(measuring, tmp_path, capsys):
    blocks = [sniff(name, 100, share=0.5) for name in ARRAY.names]
    results = whole(measuring, tmp_path, blocks, capsys)
    assert verdicts(results) == list(ARRAY.names)
    found = [result["analytes"][0]["concentration"] for result in results]
    assert found == pytest.approx([gas.high / 2 for gas in ARRAY.gases], rel=0.15)


def test_the_daemon_reads_a_cycling_device_and_raises_an_alert(measuring, tmp_path):
    air = [SECOND, "blank", FIRST, "blank"]
    path = write_sniff(tmp_path / "cycles.csv", join_blocks(cycles(*air)))
    device = {"driver": "replay", "path": path, "speed": 0}
    limit = {"analyte": FIRST, "above": 0.2 * ARRAY.gases[0].high}
    with Rig(tmp_path, read_model(measuring), device, alarm=[limit]) as daemon:
        daemon.start()
        daemon.until(lambda: len(daemon.heard("event.end")) == len(air))
        assert daemon.wait() == 0
    assert verdicts(daemon.heard("event.end")) == [SECOND, "none", FIRST, "none"]
    assert daemon.heard("alert.gas", analyte=FIRST, state="active")
    assert not daemon.heard("alert.fault") + daemon.heard("alert.unknown")
