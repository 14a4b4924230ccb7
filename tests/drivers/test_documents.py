"""The protocols' test vectors, the example driver and the example configs."""

import json
import os
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest

from enose_daemon.service.config import load_config
from enose_daemon.service.device import make_driver
from enose_drivers.cmos import protocol as cmos
from enose_drivers.jpl import protocol as jpl
from enose_drivers.registry import GROUP, driver_class, driver_names
from enose_sim.devices import cmos as cmos_emulator
from enose_sim.devices import jpl as jpl_emulator
from tests.service.harness import enose

ROOT = Path(__file__).parents[2]
DRIVERS = (ROOT / "docs/drivers.md").read_text()
PROTOCOLS = (ROOT / "docs/protocols.md").read_text()
JPL_VECTORS = re.findall(r"^[<>] (\$.*\*\w{8})(?: = (.*))?$", PROTOCOLS, re.MULTILINE)
CMOS_VECTORS = re.findall(r"^[<>] (C0 [^=\n]* C0)(?: = (.*))?$", PROTOCOLS, re.MULTILINE)


def fenced(language):
    return re.search(rf"```{language}\n(.*?)```", DRIVERS, re.DOTALL)[1]


def test_the_jpl_vectors_hold_for_the_driver_and_the_emulator():
    assert len(JPL_VECTORS) == 10
    for text, ohms in JPL_VECTORS:
        frame = text.encode() + b"\n"
        [(tag, words)] = jpl.ReplyParser(pytest.fail).feed(frame)
        assert jpl.encode(tag, " ".join(words)) == frame
        assert jpl_emulator.frame(f"{tag:02X}", " ".join(words)) == frame
        if ohms:
            stated = np.array(ohms.split(), float)
            np.testing.assert_allclose(jpl.decode_sample(words[1:]).ohms, stated)


def test_the_cmos_vectors_hold_for_the_driver_and_the_emulator():
    frames = [bytes.fromhex(text) for text, _ in CMOS_VECTORS]
    messages = hello, identity, sample = cmos.MessageParser(pytest.fail).feed(b"".join(frames))
    assert list(map(cmos.encode, messages)) == list(map(cmos_emulator.frame, messages)) == frames
    assert hello == cmos.HELLO
    chip = cmos.Chip.of(identity)
    assert chip == cmos.Chip(0xC0FFEE, types=2, copies=2, period=0.5)
    block = chip.block([sample], pytest.fail)
    assert (block.times[0], block.temperature[0], block.humidity[0]) == (109.5, 23.15, 40.5)
    np.testing.assert_equal(block.values[0], np.array(CMOS_VECTORS[2][1].split(), float))


def test_the_example_driver_installs_by_entry_point_and_works(tmp_path):
    assert len(fenced("python").splitlines()) < 40
    (tmp_path / "enose_iio.py").write_text(fenced("python"))
    [(name, target)] = tomllib.loads(fenced("toml"))["project"]["entry-points"][GROUP].items()
    (installed := tmp_path / "enose_iio-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: enose-iio\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{GROUP}]\n{name} = {target}\n")
    (converter := tmp_path / "converter").mkdir()
    for file, text in {
        "name": "ads1115",
        "in_voltage0_raw": "512",
        "in_voltage1_raw": "77",
    }.items():
        (converter / file).write_text(text + "\n")
    (config := tmp_path / "iio.toml").write_text('[device]\ndriver = "iio"\nfolder = "converter"\n')

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    found = json.loads(enose("check", config, "--json", "--seconds", 0.3, env=environment).stdout)

    assert found["device"] == "ads1115"
    assert {each["name"]: each["value"] for each in found["channels"]} == {
        "voltage0": 512,
        "voltage1": 77,
    }


def test_each_driver_has_a_valid_example_config():
    configs = {path: load_config(path) for path in (ROOT / "config").glob("*.toml")}
    kinds = {type(make_driver(config, path)) for path, config in configs.items()}
    assert kinds == set(map(driver_class, driver_names()))


@pytest.mark.parametrize("name", sorted(set(driver_names()) - {"replay"}))
def test_every_setting_is_documented(name):
    assert [
        key for key in driver_class(name).Settings.model_fields if f"`{key}`" not in DRIVERS
    ] == []
