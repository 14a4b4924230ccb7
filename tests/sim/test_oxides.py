import numpy as np
import pytest

from enose_sim import OxideArray, Release, Shower
from enose_sim.films import DAY
from enose_sim.gases import air_at
from tests.service.harness import calibrated, live, start_leak

STILL = {"noise": 0, "scatter": 0, "drift": 0, "humidity": 0, "temperature": 0, "ageing": 0}
ARRAY = OxideArray(6, **STILL)


def response(array, releases, seconds, step=10.0):
    return array.recording(releases, seconds, step).values / array.resistance - 1


def test_resistance_falls_by_a_power_law():
    much, tenfold = 1 + ARRAY.steady([[1e6, 0, 0, 0], [1e7, 0, 0, 0]])
    np.testing.assert_allclose(np.log10(much / tenfold), ARRAY.exponent, rtol=0.01)
    settled = response(ARRAY, [Release(0, DAY, {"ammonia": 50})], 9000)[-1]
    np.testing.assert_allclose(settled, ARRAY.steady([50, 0, 0, 0]), rtol=1e-4)


def test_recovery_has_a_slow_tail_and_leaves_a_residue():
    found = response(ARRAY, [Release(0, 3000, {"ethanol": 100})], DAY)
    tail, residue = found[320] / found[300], found[-1] / found[300]
    assert ((tail > 0.01) & (tail < 0.1)).all()
    assert ((residue > 0.002) & (residue < 0.01)).all()


@pytest.mark.parametrize("start", [0, 1000])
def test_it_settles_for_an_hour_after_each_power_on(start):
    found = -response(ARRAY.switched_on(0, 10_000), [], 20_000)[start:]
    assert (found[0] > 0.2).all() and (found[120] > 0.005).all() and (found[360] < 0.003).all()


def test_age_raises_the_baseline_and_dulls_the_response():
    array = OxideArray(6, **STILL | {"ageing": 1e-3, "residue": 0})
    releases = [Release(day * DAY, (day + 1) * DAY, {"ammonia": 50}) for day in (1, 99)]
    ohms = array.recording(releases, 101 * DAY, DAY).values
    assert (ohms[99] > 1.02 * ohms[1]).all()
    assert (ohms[100] / ohms[99] > 1.003 * ohms[2] / ohms[1]).all()


def test_a_shower_and_a_hot_day_lower_the_resistance():
    wet = ARRAY.in_weather(0, 0, [Shower(600, 1500)]).recording([], 12_000, 10)
    assert wet.humidity[[60, 150, -1]] == pytest.approx([40, 70, 40], abs=0.1)
    assert (wet.values[150] < 0.97 * wet.values[0]).all()
    day = ARRAY.in_weather(0, 4).recording([], DAY, 600)
    assert np.ptp(day.temperature) > 6
    assert (day.values[day.temperature.argmax()] < day.values[day.temperature.argmin()]).all()


def test_samples_do_not_depend_on_how_they_are_cut():
    array, times = OxideArray(4).switched_on(100), np.arange(600.0)
    air = air_at(times, [Release(50, 200, {"ammonia": 80}, ramp=30)], array.names)
    running = array.running()
    pieces = [running.sample(times[n : n + 75], air[n : n + 75]) for n in range(0, 600, 75)]
    whole = array.running().sample(times, air)
    np.testing.assert_allclose(np.vstack([each.values for each in pieces]), whole.values)


def test_a_daemon_reads_a_leak_from_an_emulator_that_serves_oxides(tmp_path):
    array = OxideArray(8, 3)
    with live(tmp_path, array=array, model=calibrated(array)) as (daemon, device):
        start_leak(daemon, device)
        for _ in range(25):
            reading = daemon.expect("reading", status="identified")
        [found] = reading["analytes"]
        assert (found["name"], found["concentration"]) == ("ammonia", pytest.approx(60, rel=0.25))
