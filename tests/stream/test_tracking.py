import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.alarms.limits import Limit
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.outputs import Reading
from enose_daemon.types.result import CLEAN_AIR, Finding, Result
from enose_sim import Release
from enose_sim.writers import write_bench
from tests.examples import amounts_in
from tests.stream.air import (
    ARRAY,
    block_of,
    changed,
    hurried_plan,
    model_from,
    tracking_model,
    watch,
)

PLAN = hurried_plan(1, seed=3)


def flight():
    return block_of(PLAN, PLAN[-1].end + 400, step=1.0)


def test_gases_that_follow_each_other_closely_are_read_in_turn():
    assert tracking_model().stream.tracking is not None
    seen = watch(flight(), tracking_model())
    for release in PLAN:
        last = seen.during(release.end - 1, release.end)[-1]
        assert amounts_in(last) == pytest.approx(release.amounts, rel=0.5)
    assert seen.statuses(0, 20) == {"invalid"}
    assert seen.statuses(200, 299) == seen.statuses(PLAN[-1].end + 200, np.inf) == {"none"}
    assert seen.events[0].start == pytest.approx(PLAN[0].start, abs=15)


def test_too_few_exposures_to_track_still_never_read_gas_as_clean_air():
    plan = hurried_plan(1, seed=0)
    model = model_from(block_of(plan, plan[-1].end + 300, step=1.0, seed=0), plan)
    assert model.stream.tracking is None
    seen = watch(flight(), model)
    for release in PLAN:
        assert "none" not in seen.statuses(release.start + 30, release.end)


def test_a_short_run_extends_a_tracking_model_to_another_unit(tmp_path):
    other, plan = ARRAY.another_unit(), hurried_plan(2, seed=1)
    bench, log = write_bench(tmp_path, other, plan, step=1.0)
    model = api.calibrate(bench, exposures=log, extend=tracking_model()).model
    seen = watch(block_of(PLAN, PLAN[-1].end + 400, other, step=1.0), model)
    for release in PLAN:
        last = seen.during(release.end - 1, release.end)[-1]
        assert amounts_in(last) == pytest.approx(release.amounts, rel=0.5)


def test_losing_the_channels_is_no_reading():
    seen = watch(changed(flight(), 200, 280, range(16), lambda _: np.nan), tracking_model())
    assert seen.statuses(205, 279) == {"invalid"}


@pytest.mark.parametrize("seconds", [30, 60, 90])
def test_a_gas_briefer_than_the_history_is_an_event(seconds):
    release = Release(400, 400 + seconds, {"ethanol": 150})
    seen = watch(block_of([release], 1000, step=1.0), tracking_model())
    assert [set(amounts_in(event)) for event in seen.events] == [{"ethanol"}]


@pytest.mark.parametrize(("readings", "alerts"), [(5, 0), (12, 1)])
def test_an_alarm_waits_until_a_gas_has_been_named_for_a_window(readings, alerts):
    pipeline = Pipeline(tracking_model(), Site([Limit(analyte="ammonia", above=50)]))
    gas = Result(
        status="identified", analytes=[Finding(name="ammonia", concentration=80, unit="ppm")]
    )
    results = [gas] * readings + [CLEAN_AIR] * 3
    concluded = [pipeline.conclude(Reading(time, x), x) for time, x in enumerate(results)]
    assert sum(len(each.alerts) for each in concluded) == alerts
