from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from enose_daemon.alarms.limits import Limit
from enose_daemon.calibration.recordings.table import settings_from_table
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import Bounds, EventStart, Reading
from enose_daemon.types.examples import Examples
from enose_daemon.types.result import Finding, Result
from enose_sim import FilmArray, Release
from enose_sim.scenarios import bench_plan, ladder
from tests.examples import amounts_in
from tests.stream.air import ARRAY, HOUR, block_of, calibrated, model_from, watch


def test_releases_are_found_named_and_measured():
    truth = [{"ammonia": 40}, {"toluene": 20}, {"ammonia": 30, "ethanol": 150}]
    releases = [Release(1000 * n + 600, 1000 * n + 900, gas) for n, gas in enumerate(truth)]
    seen = watch(block_of(releases, 3600))
    assert [amounts_in(event) for event in seen.events] == [
        pytest.approx(gas, rel=0.25) for gas in truth
    ]
    for event, release in zip(seen.events, releases, strict=True):
        assert event.start == pytest.approx(release.start, abs=6)
        assert event.start <= event.detected_at < release.start + 15
        assert release.end < event.end < release.end + 500
    assert "unknown" not in seen.statuses(0, 3600)


def test_a_reading_is_right_long_before_the_sensors_settle():
    seen = watch(block_of([Release(600, 900, {"ammonia": 40})], 1200))
    assert seen.amounts("ammonia", 615, 900) == pytest.approx(40, rel=0.3)


@pytest.mark.parametrize("start", [600, 600.5, 601.5, 602.5])
@pytest.mark.parametrize("step", [0.5, 3])
def test_no_early_reading_overshoots(start, step):
    seen = watch(block_of([Release(start, 900, {"ammonia": 40})], 1000, step=step))
    assert 30 < seen.amounts("ammonia", 590, 1000).max() < 50


def test_sensors_that_saturate_do_not_overshoot_either():
    array = FilmArray(16, 3, noise=5e-5, scatter=0.05)
    array.swell = lambda uptake: uptake / (1 + 300 * uptake)
    seen = watch(block_of([Release(600, 900, {"ammonia": 70})], 1000, array), calibrated(array))
    assert 50 < seen.amounts("ammonia", 590, 1000).max() < 105


def test_a_second_gas_is_read_on_top_of_the_first_and_after_it():
    releases = [Release(600, 2000, {"ammonia": 40}), Release(1200, 3000, {"toluene": 30})]
    seen = watch(block_of(releases, 3600))
    assert seen.amounts("ammonia", 1300, 2000) == pytest.approx(40, rel=0.35)
    assert seen.amounts("toluene", 1300, 3000) == pytest.approx(30, rel=0.35)
    assert "none" not in seen.statuses(620, 3000)
    assert not seen.amounts("ammonia", 2200, 3600).any()


@pytest.mark.parametrize("seconds", [12, 30, 60, 90])
def test_a_short_puff_keeps_its_name(seconds):
    seen = watch(block_of([Release(600, 600 + seconds, {"ammonia": 70, "toluene": 15})], 1500))
    assert seen.statuses(500, 1500) == {"identified", "none"}
    assert amounts_in(seen.events[0])["ammonia"] == pytest.approx(70, rel=0.4)


def test_release_after_release_leaves_nothing_in_the_baseline():
    rng, releases, start = np.random.default_rng(0), [], 600.0
    for gas in rng.choice(ARRAY.gases, 40):
        end = start + rng.choice([30, 60, 300])
        releases.append(Release(start, end, {gas.name: rng.uniform(0.1, 0.9) * gas.high}))
        start = end + rng.uniform(120, 400)
    seen = watch(block_of(releases, start + 900))
    assert seen.statuses(500, np.inf) == {"identified", "none"}
    assert seen.statuses(start + 300, np.inf) == {"none"}


def test_a_slow_recovery_keeps_the_gas_s_name_and_is_never_unknown():
    def lingering(releases, seconds, seed):
        block = block_of(releases, seconds, seed=seed)
        change = block.values / ARRAY.resistance - 1
        slow = lfilter([0.025], [1, -0.975], change - change[0], axis=0)
        held = np.linspace(0.05, 0.3, 16) * (slow - change + change[0])
        return replace(block, values=block.values + ARRAY.resistance * held)

    plan = bench_plan(ARRAY.gases, expose=480, recover=900)
    model = model_from(lingering(plan, plan[-1].end + 900, 0), plan)
    seen = watch(lingering([Release(600, 1100, {"toluene": 40})], 2500, 1), model)
    assert {found.name for each in seen.during(620, 2500) for found in each.analytes} == {"toluene"}
    assert seen.statuses(620, 2500) == {"identified", "none"}
    assert seen.amounts("toluene", 1200, 2500).max() < 12


def test_six_days_of_drift_raise_no_event():
    seen = watch(block_of([], 6 * 24 * HOUR))
    assert seen.statuses(600, np.inf) == {"none"}
    assert not seen.events
    assert not seen.changes


@pytest.mark.parametrize("ramp", [0, HOUR, 8 * HOUR])
def test_a_leak_never_becomes_the_baseline(ramp):
    seen = watch(block_of([Release(2 * HOUR, 14 * HOUR, {"ammonia": 60}, ramp)], 16 * HOUR))
    assert seen.amounts("ammonia", 2 * HOUR + ramp + 60, 14 * HOUR) == pytest.approx(60, rel=0.3)
    assert seen.statuses(600, 2 * HOUR) == seen.statuses(14.5 * HOUR, np.inf) == {"none"}


def test_a_slow_leak_beneath_another_gas_does_not_become_the_baseline():
    leak = Release(HOUR, 10 * HOUR, {"ethanol": 40}, 8 * HOUR)
    seen = watch(block_of([Release(600, 10 * HOUR, {"toluene": 50}), leak], 9.5 * HOUR))
    assert seen.amounts("ethanol", 9.2 * HOUR, 9.5 * HOUR).mean() == pytest.approx(40, rel=0.2)


def test_an_event_does_not_start_before_the_last_one_ended():
    puff = Release(600, 606, {"toluene": 5})
    [alone] = watch(block_of([puff], 1500)).events
    first, second = watch(block_of([puff, Release(alone.end, 1500, {"toluene": 4})], 1500)).events
    assert first.end <= second.start


def test_warm_up_gives_no_reading_until_the_array_settles():
    block = block_of([], HOUR)
    cold = 0.02 * np.exp(-block.times / 60)[:, None] * np.linspace(0.5, 1.5, 16)
    seen = watch(replace(block, values=block.values * (1 + cold)))
    assert {result.reason for result in seen.during(0, 300)} == {"warm-up"}
    assert seen.statuses(900, HOUR) == {"none"}
    assert not seen.events


def test_humidity_is_no_gas():
    array = FilmArray(16, 3, noise=5e-5, scatter=0.05, humidity=10)
    model = calibrated(array, climate=True)
    block = block_of([], HOUR, array, climate=True)
    shower = 15 * np.clip((block.times - 1200) / 60, 0, 1)
    swollen = block.values + array.resistance * shower[:, None] * array._climate[1]
    humid = replace(block, values=swollen, humidity=block.humidity + shower)
    assert not watch(humid, model).events
    assert watch(replace(humid, humidity=block.humidity), model).events


def table_model():
    model, amounts = calibrated(), ladder(ARRAY.gases)
    table = Examples(
        model.channels, model.analytes, ARRAY.patterns(amounts), amounts, amounts[:, 0]
    )
    return model.model_copy(update={"stream": settings_from_table(table, "dR/R0")})


def test_a_model_from_a_table_takes_no_noise_for_an_event_after_its_warm_up():
    model, noisy = table_model(), FilmArray(16, 3, noise=5e-4)
    for seed in range(20):
        outputs = open_stream(model).push(block_of([], HOUR, noisy, seed=seed))
        assert not any(isinstance(output, EventStart) for output in outputs)


def test_a_model_from_a_table_reads_a_recording():
    block = block_of([Release(5 * HOUR, 5.2 * HOUR, {"ethanol": 100})], 24 * HOUR)
    seen = watch(block, table_model())
    assert [amounts_in(event) for event in seen.events] == [pytest.approx({"ethanol": 100}, 0.25)]


@pytest.mark.parametrize(("recovering", "stands"), [(True, True), (False, False)])
def test_a_foreseen_amount_ends_no_alarm_while_the_response_could_hold_the_gas(recovering, stands):
    pipeline = Pipeline(calibrated(), Site([Limit(analyte="ammonia", above=20)]))
    bounds = Bounds(verified=True, below={"ammonia": 35}, hidden={"ammonia": 2})
    for time, ppm in enumerate([40] * 5 + [12] * 60):
        found = Finding(name="ammonia", concentration=ppm, unit="ppm")
        result = Result(status="identified", analytes=[found])
        pipeline.conclude(Reading(time, result, 1, bounds, 0.1, recovering and ppm < 20), result)
    assert pipeline.alarms.is_present("ammonia-20") == stands
