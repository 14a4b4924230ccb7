from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose_daemon import api
from enose_daemon.alarms.limits import Limit
from enose_daemon.pipeline import Pipeline, Site
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import Reading
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError
from enose_drivers.block import Block
from tests.calibration.street import saved, street

AS_RECORDING = api.ReadOptions(kind="recording")
SENSORS = [0, 3, 4, 5, 6, 7, 8]


@cache
def model():
    table = street(400)
    table[50:90, 1] = np.nan
    table[120:125, 2] = -200
    with TemporaryDirectory() as folder:
        path = saved(Path(folder) / "street.csv", table)
        api.write_model(path.with_suffix(".enose"), api.calibrate(path, options=AS_RECORDING).model)
        return api.read_model(path.with_suffix(".enose"))


def block_of(table):
    return Block(table[:, 0], table[:, 3:7], None, table[:, 7], table[:, 8])


def results_of(table, using=None):
    concluded = Pipeline(using or model()).run([block_of(table)])
    return [each.result for each in concluded if isinstance(each.output, Reading)]


def amounts_of(results, key="concentration"):
    return np.array([[getattr(found, key) for found in each.analytes] for each in results])


def error_of(table, using=None):
    return np.abs(amounts_of(results_of(table, using)) / table[:, 1:3] - 1).mean()


def test_later_hours_are_read_with_intervals_that_hold_and_widen_with_age():
    later = street(300, 400)
    results = results_of(later)
    low, high = (amounts_of(results, key) for key in ("low", "high"))
    assert {each.status for each in results} == {"identified"}
    assert error_of(later) < 0.06
    assert np.mean((low <= later[:, 1:3]) & (later[:, 1:3] <= high)) > 0.85
    later[:, 0] += 365 * 86_400
    aged = results_of(later)
    assert np.all(amounts_of(aged, "high") - amounts_of(aged, "low") > high - low)
    assert model().scores.accuracy > 0.95
    assert all(0 < analyte.detection_limit < analyte.high / 5 for analyte in model().analytes)


def test_far_more_gas_than_was_calibrated_is_not_capped():
    smog = street(20, 400, scale=15)
    results = results_of(smog)
    assert np.all(amounts_of(results) > smog[:, 1:3] / 2)
    assert all(found.over_range for each in results for found in each.analytes)


def test_faults_never_read_as_little_gas():
    table = street(40, 400)
    table[5, 3:7] = np.nan
    table[7, 3] = np.inf
    table[9, 5] = 1
    table[20:, 3:5] = table[20, 3:5]
    statuses = [each.status for each in results_of(np.delete(table, [12, 13, 14], axis=0))]
    assert [statuses[n] for n in (4, 5, 7, 9)] == ["identified", "invalid", "unknown", "unknown"]
    assert statuses[12] == statuses[-1] == "invalid"  # the gap, and the stuck channels


def test_the_other_sensors_stand_in_for_one():
    table = street(100, 400)
    table[:, 5] = np.nan
    assert error_of(table) < 0.08


def test_zero_is_refused():
    with pytest.raises(InputError, match="no clean air to zero"):
        open_stream(model()).zero()


def test_a_mean_over_hourly_samples_spans_its_window():
    table = np.vstack([street(30, 400, scale=0.5), street(10, 430, scale=3)])
    site = Site([Limit(analyte="CO", above=4, window=8 * 3600)])
    run = Pipeline(model(), site).run([block_of(table)])
    raised = [x.output.time for x in run for _, alert in x.alerts if alert.get("window")]
    assert table[32, 0] <= raised[0] <= table[39, 0]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(cut=st.integers(1, 59))
def test_a_restart_at_any_sample_changes_nothing(cut):
    table = street(60, 400)
    table[:, 0] = table[0, 0] + 3 * np.arange(60) + 500 * (np.arange(60) > 40)
    block, first = block_of(table), open_stream(model())
    parts = first.push(block[:cut]) + open_stream(model(), unpack(pack(first.save()))).push(
        block[cut:]
    )
    whole = open_stream(model()).push(block)
    assert [each.time for each in parts] == [each.time for each in whole]
    for ours, theirs in zip(parts, whole, strict=True):
        if hasattr(ours.subject, "response"):
            np.testing.assert_allclose(ours.subject.response, theirs.subject.response)


def test_a_later_visit_corrects_drift(tmp_path):
    drift = np.array([1.2, 0.9, 1.1, 1.0])
    visit, after = street(72, 3000, drift), street(200, 3100, drift)
    extended = api.calibrate(saved(tmp_path / "visit.csv", visit), extend=model()).model
    assert error_of(after, extended) < 0.07 < 0.12 < error_of(after)
    assert extended.scores.count == 72


def test_an_analysers_own_file_is_paired_with_faster_sensors(tmp_path):
    table = street(200)
    fast = np.repeat(table, 6, axis=0)
    fast[:, 0] += np.tile(600 * np.arange(-6, 0), 200)  # the analyser stamps each hour at its end
    sensors = saved(tmp_path / "sensors.csv", fast, SENSORS)
    options = api.ReadOptions(reference=saved(tmp_path / "analyser.csv", table, [0, 1, 2]))
    done = api.calibrate(sensors, options=options)
    assert max(score.median_error for score in done.model.scores.analytes) < 0.05
    table[:, 0] -= 86_400 * 30
    saved(options.reference, table, [0, 1, 2])
    with pytest.raises(InputError, match="one clock"):
        api.calibrate(sensors, options=options)


def test_a_gas_that_no_sensor_sees_is_pointed_out(tmp_path):
    table = street(200)
    table[:, 2] = street(200, 7)[:, 2]
    advice = api.calibrate(saved(tmp_path / "a.csv", table), options=AS_RECORDING).advice
    assert [line for line in advice if "do not rely" in line] == [advice[0]]
    assert "NO2" in advice[0]


def test_analyze_gives_the_means_and_scores_them_by_the_reference(tmp_path):
    later = street(100, 400)
    done = api.analyze(saved(tmp_path / "later.csv", later), model=model(), readings=True)
    assert amounts_of(done.results)[0] == pytest.approx(later[:, 1:3].mean(axis=0), rel=0.05)
    assert (len(done.findings[0].readings), done.scores.count) == (100, 100)
    assert done.scores.accuracy > 0.95
