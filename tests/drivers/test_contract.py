"""What holds for every driver, through its real client library."""

import numpy as np
import pytest

from enose_drivers.block import Stage
from enose_drivers.contract import EndOfSamples
from enose_drivers.notices import BadFrames, Connected, Gap, Lost
from enose_drivers.registry import driver_names
from enose_sim.emulator import OVERFLOW_SAMPLES
from enose_sim.serving import emulator_class, serve
from enose_sim.writers import write_recording
from tests.drivers.rig import DEVICES, MarkedArray, connected, make_driver, rigged

pytestmark = pytest.mark.usefixtures("every_report")
ALL = [*DEVICES, "replay"]


def those_with(fault):
    return [device for device in DEVICES if fault in emulator_class(device).faults]


@pytest.fixture(params=ALL)
def source(request, tmp_path):
    """A `[device]` table, and the emulator whose air it delivers."""
    device = "lines" if request.param == "replay" else request.param
    array = MarkedArray(device)
    with serve(device, array, speed=200 * array.period) as emulator:
        table = emulator.table | {"timeout": 60}
        if request.param == "replay":
            path = write_recording(tmp_path / "air.csv", array.recording([], 100, 1), unit=True)
            table = {"driver": "replay", "path": path, "speed": 0}
        yield table, emulator


def test_the_suite_covers_every_installed_driver():
    assert driver_names() == sorted(ALL)


def test_every_sample_arrives_once_under_its_own_time_and_name(source):
    table, emulator = source
    with connected(table, emulator) as rig:
        rig.take(50)
    info = rig.connection.info
    assert rig.notices == [Connected(info)]
    assert (info.channels, info.unit) == (emulator.channels, emulator.unit)
    np.testing.assert_allclose(np.diff(rig.times), emulator.chamber.period)
    assert info.rate in (None, pytest.approx(1 / emulator.chamber.period))
    rig.assert_values_belong_to_their_times()


def test_a_driver_closes_at_any_time_and_opens_again_as_the_same_device(source):
    driver = make_driver(source[0])
    driver.close()
    first = driver.open()
    driver.close()
    driver.close()
    assert driver.open() == first
    driver.close()


def test_a_misspelt_setting_is_refused(source):
    with pytest.raises(ValueError, match="timout"):
        make_driver(source[0], timout=1)


def test_a_driver_says_whether_it_has_valves(source):
    table, emulator = source
    with connected(table, emulator) as rig:
        rig.take(1)
        has_valves = rig.connection.set_stage(Stage.REFERENCE)
        assert has_valves == (table["driver"] in ("jpl", "nidaq"))
        if has_valves:
            rig.until(lambda: rig.blocks[-1].stages[-1] == Stage.REFERENCE)


def test_a_replay_ends_and_keeps_its_own_times_even_if_they_go_back(tmp_path):
    (path := tmp_path / "air.csv").write_text("time,a\n5,1.5\n6,2.5\n7,1.7\n1,3.5\n2,4.5\n")
    table = {"driver": "replay", "path": path, "speed": 0}
    with connected(table) as rig, pytest.raises(EndOfSamples):
        rig.take(6)
    assert rig.times.tolist() == [5, 6, 7, 1, 2]


@pytest.mark.parametrize("device", DEVICES)
def test_a_gas_past_the_converters_range_is_infinite_and_not_a_plausible_number(device):
    with rigged(device, **({"range_ohms": 1e5} if device == "scpi" else {})) as rig:
        rig.take(1)
        rig.emulator.release({"ammonia": 1e7}, 1e9)
        # A printed line has no range, so there the number itself is enormous.
        least = 1e6 if device == "lines" else np.inf
        rig.until(lambda: (rig.blocks[-1].values[-1] >= least).all())


@pytest.mark.parametrize("fault", ["noise", "cut"])
@pytest.mark.parametrize("device", those_with("noise"))
def test_a_damaged_frame_is_reported_and_never_becomes_a_sample(device, fault, impatient):
    with rigged(device, timeout=0.5) as rig:
        rig.take()
        rig.emulator.inject(fault)
        rig.notice(BadFrames | Lost)
        rig.take()
    rig.assert_values_belong_to_their_times()
    if np.diff(rig.times).max() > 1.5 * rig.emulator.chamber.period:
        assert rig.all(Gap)


@pytest.mark.parametrize("device", DEVICES)
def test_a_late_reply_never_answers_a_later_question(device, impatient):
    with rigged(device, timeout=0.3) as rig:
        rig.take()
        rig.emulator.late_by = 1.5 if device == "nidaq" else 0.6
        rig.emulator.inject("late")
        until = rig.emulator.now + (rig.emulator.late_by + 0.2) * rig.emulator.chamber.speed
        rig.until(lambda: rig.times[-1] > until)
    assert (np.diff(rig.times) > 0).all()
    if device == "nidaq":  # the deadline passed, and a new task has a new clock
        assert rig.notice(Gap).clock_restarted
    else:
        rig.assert_values_belong_to_their_times()


@pytest.mark.parametrize("device", DEVICES)
def test_samples_lost_to_an_overflow_are_counted(device):
    with rigged(device) as rig:
        rig.take()
        rig.emulator.inject("overflow")
        gap = rig.notice(Gap)
        rig.take()
    assert not ((rig.times > gap.start + 1e-9) & (rig.times < gap.end - 1e-9)).any()
    if device == "nidaq":
        assert "overran" in rig.notice(Lost).reason
        assert gap.samples == round((gap.end - gap.start) * 10) - 1
    else:
        assert gap.samples == OVERFLOW_SAMPLES
        rig.assert_values_belong_to_their_times()


@pytest.mark.parametrize("device", DEVICES)
def test_time_goes_on_rising_after_the_device_resets(device, impatient):
    with rigged(device, timeout=0.5) as rig:
        rig.take()
        rig.until(lambda: rig.times[-1] > 150 * rig.emulator.chamber.period)
        rig.emulator.inject("reset")
        rig.notice(Gap)
        rig.take()
    assert (np.diff(rig.times) > 0).all()
    assert np.isfinite(rig.values).all()


@pytest.mark.parametrize("fault", ["silence", "unplug"])
@pytest.mark.parametrize("device", DEVICES)
def test_an_outage_is_reported_and_so_is_its_gap(device, fault, impatient):
    with rigged(device, timeout=0.3) as rig:
        rig.take()
        rig.notices.clear()
        rig.emulator.inject(fault)
        rig.notice(Lost)
        rig.emulator.heal()
        rig.notice(Connected)
        assert rig.notice(Gap).samples >= 0
        rig.take()
    assert (np.diff(rig.times) > 0).all()
    if device != "nidaq":
        rig.assert_values_belong_to_their_times()


@pytest.mark.parametrize("device", DEVICES)
def test_another_device_on_the_port_gives_no_sample(device, impatient):
    with rigged(device, timeout=0.3) as rig:
        rig.take()
        rig.emulator.inject("impostor")
        rig.notice(Lost, "unreadable data" if device == "lines" else "another device answered")
        count, polls = rig.count, iter(range(6, -1, -1))
        rig.until(lambda: not next(polls))
        assert rig.count == count
        rig.emulator.heal()
        rig.take()


@pytest.mark.parametrize("device", ["jpl", "cmos", "lines"])
def test_a_serial_device_works_behind_a_tcp_bridge(device):
    with rigged(device, port=0) as rig:
        rig.take(50)
        rig.emulator.inject("unplug")
        rig.notice(Lost)
        rig.emulator.heal()
        rig.take()
    rig.assert_values_belong_to_their_times()
