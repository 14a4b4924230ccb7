"""What release 0.1.0 stored opens whole.

That release wrote every file in `v1/`, from a simulated array of four films, and `expected.json`
holds what it read from them. They are never written again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.files.mcap import McapWriter
from enose_daemon.service.storage.journal import read_journal
from enose_drivers.contract import DeviceInfo
from tests.examples import amounts_in
from tests.service.harness import LIMIT, Rig

STORED = Path(__file__).parent / "v1"
EXPECTED = json.loads((STORED / "expected.json").read_text())
LEAK = STORED / "leak.mcap"  # 60 ppm of ammonia from 900 s to 2100 s


def test_a_recording_has_every_sample():
    recording, expected = api.read(LEAK), EXPECTED["recording"]
    block = recording.read()
    assert (recording.device, recording.unit, len(block)) == ("board 1", "ohm", expected["samples"])
    assert block.values.sum(axis=0) == pytest.approx(expected["sums"], rel=1e-12)
    assert block.humidity.sum() == pytest.approx(expected["humidity"], rel=1e-12)


@pytest.mark.parametrize("name", EXPECTED["identified"])
def test_a_model_reads_patterns_as_it_did(name, tmp_path):
    api.write_model(tmp_path / "again.enose", api.read_model(STORED / f"{name}.enose"))
    results = api.identify(np.array(EXPECTED["patterns"]), tmp_path / "again.enose").results
    for result, expected in zip(results, EXPECTED["identified"][name], strict=True):
        assert result.status == expected["status"]
        amounts = {each["name"]: each.get("concentration") for each in expected["analytes"]}
        assert amounts_in(result) == pytest.approx(amounts, rel=0.01)


@pytest.mark.parametrize("name", ["forward", "discriminant", "table-with-response", "tracking"])
def test_a_model_watches_a_recording(name):
    [event] = api.analyze(LEAK, model=STORED / f"{name}.enose").results
    assert amounts_in(event) == pytest.approx({"ammonia": 60}, rel=0.35)


def test_a_model_of_sniffs_names_one():
    [result] = api.analyze(STORED / "sniff.csv", model=STORED / "sniffs.enose", whole=True).results
    assert set(amounts_in(result)) == {"ethanol"}


@pytest.mark.parametrize("name", EXPECTED["journals"])
def test_a_daemon_stopped_in_a_leak_carries_on_with_its_journal_and_its_state(name, tmp_path):
    stored = api.read(LEAK)
    rest = McapWriter(tmp_path / "rest.mcap", DeviceInfo(stored.device, stored.channels))
    rest.write(stored.read()[500:])
    rest.close()
    device = {"driver": "replay", "path": rest.path, "speed": 0}
    model = api.read_model(STORED / f"{name}.enose")
    with Rig(tmp_path, model, device, alarm=[LIMIT]) as daemon:
        shutil.copy(STORED / f"{name}.enose", daemon.model)
        daemon.state_dir.mkdir()
        shutil.copy(STORED / f"{name}-in-leak.db", daemon.state_dir / "journal.db")
        assert daemon.start().wait() == 0

    before = EXPECTED["journals"][name]
    messages = list(read_journal(daemon.state_dir))
    assert messages[: len(before)] == before
    since = messages[len(before) :]
    assert {each["journal"] for each in since} == {before[0]["journal"]}
    assert not [each for each in since if each["topic"] in ("event.start", "alert.fault")]
    [end] = [each for each in since if each["topic"] == "event.end"]
    assert end["event_id"] == 1
    assert 2100 < end["end"] < 2600
    assert end["analytes"][0]["concentration"] == pytest.approx(60, rel=0.35)
    assert [each["state"] for each in since if each.get("id") == "ammonia-20"] == ["cleared"]
