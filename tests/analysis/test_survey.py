import numpy as np
import pytest

from enose_daemon.analysis.phases import PhaseSplitter
from enose_daemon.analysis.survey import STATUSES, Survey
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.pipeline import Site
from enose_daemon.types.result import CLEAN_AIR
from enose_drivers.block import Block
from enose_sim import Release
from tests.alarms.air import UNKNOWN, ammonia, gas
from tests.service.harness import ARRAY, LEAK, calibrated


def survey_of(times, values):
    return Survey(ArrayRecording(ARRAY.channels, Block(times, values)), calibrated(), Site())


def test_a_spike_is_kept_and_a_gap_is_no_clean_air_and_alarms_a_minute_after_it_began():
    samples = ARRAY.recording([Release(900, 1500, LEAK)], 20_000)
    samples.values[5000, 0] *= 2
    kept = (samples.times < 6000) | (samples.times > 9000)
    survey = survey_of(samples.times[kept], samples.values[kept])
    gap = (survey.edges[:-1] > 6100) & (survey.edges[1:] < 9000)
    assert np.nanmax(survey.most[:, 0]) == samples.values[5000, 0]
    assert np.isnan(survey.amounts["ammonia"][gap]).all()
    assert not survey.statuses[STATUSES.index("none"), gap].any()
    assert not survey.statuses[STATUSES.index("none"), survey.amounts["ammonia"][:, 0] > 0].any()
    assert survey.amounts["ammonia"][30, 0] == pytest.approx(60, rel=0.1)
    np.testing.assert_allclose(survey.baseline[30], samples.values[290], rtol=1e-3)
    raised, _ = (alert["time"] for alert in survey.alerts if alert["id"] == "blind")
    assert raised == pytest.approx(6060, abs=6)
    assert survey.spells[-1].start == pytest.approx(6000, abs=6)


def test_after_a_clock_restart_time_goes_on():
    samples = ARRAY.recording([Release(900, 1500, LEAK), Release(3900, 4500, LEAK)], 6000)
    survey = survey_of(samples.times % 3000, samples.values)
    assert [(each.clock, each.offset) for each in survey.restarts] == [(0, 3000)]
    assert survey.last == samples.times[-1]
    assert [event.result.start for event in survey.events] == pytest.approx([900, 3900], abs=15)
    leaking = survey.amounts["ammonia"][:, 0] > 50
    assert np.diff(leaking).sum() == 4
    assert np.isfinite(survey.most).all()


def test_brief_other_gases_split_no_phase_and_still_count_as_highest():
    splitter, time = PhaseSplitter(), 0
    air = [(UNKNOWN, 2), (ammonia(30), 60), (gas("ethanol", 9), 3), (ammonia(40), 20)]
    for result, seconds in [*air, (CLEAN_AIR, 30), (gas("ethanol", 70), 30)]:
        for _ in range(seconds):
            splitter.add(time, result)
            time += 1
    first, second = splitter.finish(time)
    assert [(each.start, each.end) for each in (first, second)] == [(0, 85), (115, 145)]
    assert [found.concentration for found in first.typical.analytes] == [30]
    assert {x.name: x.concentration for x in first.highest.values()} == {
        "ammonia": 40,
        "ethanol": 9,
    }
