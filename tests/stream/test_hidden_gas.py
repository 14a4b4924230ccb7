"""Ways in which gas could become the baseline, and so read as clean air."""

from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.alarms.limits import Limit
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.first_air import FirstAir, Start
from enose_sim import Release
from tests.stream.air import ARRAY, HOUR, block_of, changed, tracking_model, watch
from tests.stream.field import (
    ARRAYS,
    DAY,
    FOR_EVER,
    LIMITS,
    LIVE,
    STRANGER,
    air,
    between,
    pipeline_for,
    run,
    watched,
)

each_kind = pytest.mark.parametrize("kind", ARRAYS)
each_kind_and_a_gas = pytest.mark.parametrize(
    ("kind", "gas"), [("films", "ammonia"), ("oxides", "ethanol")]
)
each_kind_and_gas = pytest.mark.parametrize(
    ("kind", "gas"), [(kind, gas) for kind in ARRAYS for gas in ("ammonia", "ethanol")]
)


def calls_for_a_check(seen, since):
    """A gas that drift could explain by now is as well met with a zero that is due."""
    return any(seen.stands(alarm, since, np.inf) for alarm in ("zero-due", "unknown-gas"))


@each_kind_and_a_gas
def test_what_is_left_of_a_leak_of_three_days_is_still_read(kind, gas):
    left, drop = 1.25 * LIMITS[gas], 75 * HOUR
    releases = [Release(3 * HOUR, FOR_EVER, {gas: left}), Release(3 * HOUR, drop, {gas: 2 * left})]
    seen = watched(kind, releases, drop + 6 * HOUR, step=240)
    assert "none" not in seen.statuses(4 * HOUR, np.inf)
    assert seen.stands(gas, 4 * HOUR, np.inf)
    shares = seen.amounts(gas, drop + 2 * HOUR, np.inf) / left
    assert 0.8 < shares.min() <= shares.max() < 1.4


@each_kind_and_a_gas
def test_a_gas_is_still_read_when_a_strong_second_one_leaves(kind, gas):
    ppm = 1.5 * LIMITS[gas]
    releases = [Release(HOUR, 7 * HOUR, {"toluene": 55}), Release(2 * HOUR, FOR_EVER, {gas: ppm})]
    seen = watched(kind, releases, 10 * HOUR, step=30)
    assert "none" not in seen.statuses(2 * HOUR, np.inf)
    assert seen.stands(gas, 2.5 * HOUR, np.inf)
    assert seen.amounts(gas, 8 * HOUR, np.inf) == pytest.approx(ppm, rel=0.25)


@each_kind_and_a_gas
def test_a_leak_that_grows_for_a_week_alarms_near_its_limit(kind, gas):
    leak = Release(HOUR, FOR_EVER, {gas: 3 * LIMITS[gas]}, ramp=7 * DAY)
    at_limit = HOUR + leak.ramp / 3
    seen = watched(kind, [leak], 1.5 * at_limit, step=240)
    assert "none" not in seen.statuses(at_limit, np.inf)
    assert seen.stands(gas, 1.4 * at_limit, np.inf)
    assert seen.raised(gas)[0] > 0.7 * at_limit


@each_kind
def test_an_uncalibrated_gas_that_grows_for_days_is_not_clean_air(kind):
    leak = Release(HOUR, FOR_EVER, {STRANGER: 150}, ramp=3 * DAY)
    seen = watched(kind, [leak], 3 * DAY, step=240)
    assert "none" not in seen.statuses(2 * DAY, np.inf)
    assert calls_for_a_check(seen, 2 * DAY)


@each_kind
@pytest.mark.parametrize("hours", [1, 30])
def test_an_uncalibrated_gas_that_came_in_an_outage_is_not_clean_air(kind, hours):
    back = (1 + hours) * HOUR
    block = air(kind, [Release(1.5 * HOUR, FOR_EVER, {STRANGER: 100})], back + 2 * HOUR, step=20)
    seen = run(pipeline_for(kind), between(block, 0, HOUR), between(block, back))
    assert "none" not in seen.statuses(back, np.inf)
    assert calls_for_a_check(seen, back + HOUR)


@each_kind_and_a_gas
@pytest.mark.parametrize("start", [Start.LIVE, Start.RECORDING])
def test_a_first_start_in_gas_reads_all_of_it(kind, gas, start):
    ppm = 3 * LIMITS[gas]
    releases = [Release(0, FOR_EVER, {gas: ppm}), Release(3 * HOUR, FOR_EVER, {gas: ppm / 5})]
    block = between(air(kind, releases, 4 * HOUR), 2 * HOUR)
    seen = run(pipeline_for(kind, first_air=FirstAir(start, HOUR)), block)
    assert "none" not in seen.statuses(0, np.inf)
    assert seen.stands(gas, 2.2 * HOUR, np.inf)
    assert seen.amounts(gas, 2.5 * HOUR, 3 * HOUR) == pytest.approx(ppm, rel=0.15)
    assert seen.amounts(gas, 3.5 * HOUR, np.inf) == pytest.approx(1.2 * ppm, rel=0.15)


@each_kind
def test_a_first_start_in_an_uncalibrated_gas_asks_for_a_zero(kind):
    block = between(air(kind, [Release(0, FOR_EVER, {STRANGER: 150})], 4 * HOUR), 2 * HOUR)
    seen = run(pipeline_for(kind), block)
    assert "none" not in seen.statuses(0, np.inf)
    assert calls_for_a_check(seen, 2.5 * HOUR)


@each_kind_and_a_gas
@pytest.mark.parametrize(("delay", "ramp"), [(10, 0), (60, 600)])
def test_a_leak_that_begins_in_the_warm_up_after_a_restart_alarms(kind, gas, delay, ramp):
    back, array = 2 * HOUR, ARRAYS[kind]
    array = array.switched_on(back) if kind == "oxides" else array
    leak = Release(back + delay, FOR_EVER, {gas: 3 * LIMITS[gas]}, ramp)
    block = air(array, [leak], back + 1500, step=3)
    seen = run(pipeline_for(kind), between(block, 0, 900), between(block, back))
    assert "none" not in seen.statuses(leak.start + ramp / 2, np.inf)
    assert seen.stands(gas, leak.start + ramp + 180, np.inf)


@each_kind_and_gas
def test_a_known_gas_beneath_an_unknown_one_is_read_and_alarms(kind, gas):
    ppm = 2 * LIMITS[gas]
    releases = [Release(HOUR, FOR_EVER, {STRANGER: 100}), Release(2 * HOUR, FOR_EVER, {gas: ppm})]
    seen = watched(kind, releases, 3 * HOUR)
    assert seen.stands("unknown-gas", 1.2 * HOUR, np.inf)
    assert seen.raised(gas)[0] > 2 * HOUR
    assert seen.stands(gas, 2 * HOUR + 300, np.inf)
    assert seen.amounts(gas, 2.5 * HOUR, np.inf) == pytest.approx(ppm, rel=0.4)


@each_kind
@pytest.mark.parametrize(("more", "alerts_again"), [(10, False), (200, True)])
def test_an_unknown_gas_alerts_again_only_if_it_grows_markedly(kind, more, alerts_again):
    releases = [Release(n * HOUR, FOR_EVER, {STRANGER: x}) for n, x in ((1, 60), (2, more))]
    raised = watched(kind, releases, 3 * HOUR, step=20).raised("unknown-gas")
    later = [time for time in raised if time > HOUR + 900]
    assert HOUR < raised[0] < HOUR + 300
    assert bool(later) == alerts_again and all(time > 2 * HOUR for time in later)


def tracking_pipeline():
    site = Site([Limit(analyte="ammonia", above=40)], first_air=LIVE)
    return Pipeline(tracking_model(), site)


@pytest.mark.parametrize("since", [300, 333])
def test_a_frozen_array_is_no_reading_under_a_tracking_model(since):
    block = changed(block_of([], 600, step=1.0), since, 600, range(16), lambda x: x[0])
    seen = run(tracking_pipeline(), block)
    assert seen.statuses(200, since) == {"none"}
    assert seen.statuses(since + 12, np.inf) == {"invalid"}


def test_an_outage_ages_the_anchor_of_a_tracking_model():
    def back_after(seconds):
        pipeline = tracking_pipeline()
        after = replace(block_of([], 400, step=1.0, seed=2), times=400 + seconds + np.arange(400.0))
        seen = run(pipeline, block_of([], 400, step=1.0), after)
        return seen.statuses(np.inf, np.inf), pipeline.zero_due_in()

    status, due_in = back_after(0)
    assert status == {"none"}
    assert back_after(due_in / 2) == ({"none"}, pytest.approx(due_in / 2, rel=0.1))
    assert back_after(1.2 * due_in) == ({"invalid"}, 0)


@pytest.mark.parametrize("factor", [0.8, 1.2])
def test_a_shift_of_clean_air_is_no_calibrated_gas_under_a_tracking_model(factor):
    block = block_of([], 600, ARRAY, step=1.0)
    seen = watch(replace(block, values=factor * block.values), tracking_model())
    assert "identified" not in seen.statuses(0, np.inf)
