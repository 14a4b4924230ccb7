import json

import numpy as np
import pytest

from benchmarks.cabin import STEP
from enose_daemon.bench.checkup import check_up
from enose_sim import FilmArray
from enose_sim.serving import serve
from enose_sim.writers import write_recording
from tests.service.harness import ARRAY, LIMIT, Rig, calibrated, enose, live


def check(folder, device, model=None):
    with Rig(folder, model or calibrated(), device, alarm=[LIMIT]) as files:
        return check_up(files.config, 60, lambda *_: None)


def replayed(folder, spoil=lambda values: None, array=ARRAY):
    samples = array.recording([], 100 * STEP, STEP)
    spoil(samples.values)
    path = write_recording(folder / "air.csv", samples, unit=True)
    return {"driver": "replay", "path": path, "speed": 0}


def test_a_sound_instrument_shows_its_identity_rate_values_and_noise(tmp_path):
    with (
        serve("lines", ARRAY, speed=600, period=STEP) as board,
        Rig(tmp_path, calibrated(), board.table, alarm=[LIMIT]) as files,
    ):
        shown, stated = enose("check", files.config), enose("check", files.config, "--json")
    assert (shown.returncode, stated.returncode) == (0, 0)
    assert "0.333333 Hz" in shown.stdout
    assert "ready to run" in shown.stdout
    found = json.loads(stated.stdout)
    assert (found["ok"], found["unit"]) == (True, "ohm")
    values, noise = (np.array([c[key] for c in found["channels"]]) for key in ("value", "noise"))
    assert values == pytest.approx(ARRAY.resistance, rel=0.01)
    assert np.median(noise / values / ARRAY.noise) == pytest.approx(1, rel=0.4)
    assert not files.state_dir.exists()


def test_dead_stuck_and_noisy_channels_are_named(tmp_path):
    def spoil(values):
        values[:, 0], values[:, 1] = np.nan, 1234.5
        values[:, 2] *= np.random.default_rng(0).normal(1, 0.01, len(values))

    found = check(tmp_path, replayed(tmp_path, spoil))
    troubles = [channel.trouble for channel in found.channels]
    assert troubles == ["no value", "stuck", "noisy", *[None] * 5]
    assert not found.problems
    assert "3 of 8 channels" in found.warnings[0]


def test_an_array_that_is_mostly_dead_fails(tmp_path):
    found = check(tmp_path, replayed(tmp_path, lambda values: values[:, 2:].fill(np.nan)))
    assert "6 of 8 channels" in found.problems[0]


def test_a_device_that_does_not_fit_the_model_fails_and_is_still_shown(tmp_path):
    found = check(tmp_path, replayed(tmp_path, array=FilmArray(4)))
    assert "lacks 8 of the model's channels" in found.problems[0]
    assert len(found.channels) == 4
    in_volts = calibrated().model_copy(update={"unit": "V"})
    assert "the model's are V" in check(tmp_path, replayed(tmp_path), in_volts).problems[0]


def test_a_model_from_another_unit_is_a_warning(tmp_path):
    model = calibrated().model_copy(update={"device": "JPL ENose Z9"})
    found = check(tmp_path, replayed(tmp_path), model)
    assert not found.problems
    assert "calibrated on JPL ENose Z9" in found.warnings[0]


def test_a_missing_model_and_a_missing_port_are_both_reported(tmp_path):
    config = tmp_path / "new.toml"
    config.write_text(f'[device]\ndriver = "cmos"\nport = "{tmp_path}/ttyUSB0"\n')
    done = enose("check", config)
    assert (done.returncode, done.stdout) == (1, "")
    assert "new.enose" in done.stderr
    assert "Plug the device in" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_running_daemons_device_is_left_alone(tmp_path):
    with live(tmp_path) as (daemon, emulator):
        connections = emulator.wire.connections
        found = check_up(daemon.config, 1, lambda *_: None)
        assert emulator.wire.connections == connections
    assert (found.problems, found.device) == ([], None)
    assert "daemon is running" in found.warnings[0]


def test_milliseconds_that_are_taken_for_seconds_get_the_remedy(tmp_path):
    with serve("lines", ARRAY, speed=1e5, period=1000) as board:
        assert any("time_unit" in warning for warning in check(tmp_path, board.table).warnings)
