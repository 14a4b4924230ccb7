"""What is no gas, or is gone, raises nothing."""

import numpy as np
import pytest

from enose_sim import Release, Shower
from tests.stream.air import HOUR
from tests.stream.field import ARRAYS, DAY, LIMITS, air, between, pipeline_for, run, watched

each_kind = pytest.mark.parametrize("kind", ARRAYS)


def gas_alerts(seen):
    alerts = [alert for *_, alerts in seen.conclusions for alert in alerts]
    return [(x["id"], x["sample_time"]) for topic, x in alerts if topic != "alert.fault"]


@each_kind
@pytest.mark.parametrize("humidity", [15, 30])
def test_a_shower_is_no_gas(kind, humidity):
    array = ARRAYS[kind].in_weather(showers=[Shower(2 * HOUR, 2.25 * HOUR, humidity)])
    seen = run(pipeline_for(kind), air(array, [], 5 * HOUR))
    assert not gas_alerts(seen)
    assert seen.statuses(4 * HOUR, np.inf) == {"none"}


@each_kind
def test_a_day_of_weather_that_the_bench_never_had_is_no_gas(kind):
    array = ARRAYS[kind].in_weather(humidity=10, temperature=4)
    seen = run(pipeline_for(kind), air(array, [], DAY, step=30))
    assert not gas_alerts(seen)
    assert seen.statuses(20 * HOUR, np.inf) == {"none"}


@each_kind
def test_a_leak_in_a_shower_alarms(kind):
    array = ARRAYS[kind].in_weather(showers=[Shower(HOUR, 1.25 * HOUR)])
    leak = Release(HOUR + 60, 3 * HOUR, {"ammonia": 40})
    seen = run(pipeline_for(kind), air(array, [leak], 3 * HOUR))
    # In its first shower an array may be unable to tell the two apart, and then gives no reading.
    assert "none" not in seen.statuses(leak.start + 180, np.inf)
    assert seen.stands("ammonia", leak.start + HOUR / 2, np.inf)


@pytest.mark.parametrize("step", [3, 20])
def test_neither_a_cold_start_nor_a_power_cut_is_gas(step):
    block = air(ARRAYS["oxides"].switched_on(0, 4 * HOUR), [], 7 * HOUR, step)
    seen = run(pipeline_for("oxides"), between(block, 0, 3 * HOUR), between(block, 4 * HOUR))
    assert not gas_alerts(seen)
    assert seen.statuses(1.5 * HOUR, 3 * HOUR - step) == {"none"}
    assert seen.statuses(5.5 * HOUR, np.inf) == {"none"}


@each_kind
@pytest.mark.parametrize(("gas", "ppm"), [("ammonia", 1000), ("ethanol", 800), ("toluene", 60)])
def test_no_alarm_begins_after_a_strong_gas_has_gone(kind, gas, ppm):
    seen = watched(kind, [Release(900, 1500, {gas: ppm})], 2 * HOUR, step=3)
    assert 900 < seen.raised(gas)[0] < 1000
    assert not [t for alarm in (*LIMITS, "unknown-gas") for t in seen.raised(alarm) if t > 1500]
    assert not [other for other in LIMITS if other != gas and seen.raised(other)]
    assert seen.alerts(gas)[-1]["state"] == "recovered"


@each_kind
@pytest.mark.parametrize(
    "truth", [{"ammonia": 995, "ethanol": 150}, {"ammonia": 300, "toluene": 200}, {"ethanol": 900}]
)
def test_an_amount_past_the_range_is_a_lower_bound(kind, truth):
    seen = watched(kind, [Release(900, 1800, truth)], 1800, step=3)
    readings = seen.during(900, np.inf)
    for found in (x for result in readings for x in result.analytes if x.over_range):
        assert found.concentration <= truth.get(found.name, 0)
    assert "none" not in seen.statuses(930, np.inf)
    assert seen.raised(next(iter(truth)))
