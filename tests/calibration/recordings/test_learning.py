from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.simulated import log_of
from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_sim.scenarios import bench_plan
from tests.stream.air import ARRAY, block_of, changed

PLAN = bench_plan(ARRAY.gases)
BENCH = block_of(PLAN, PLAN[-1].end + 600, step=1.0)


def learn(block=BENCH, log=None):
    return learn_from_recordings([ArrayRecording(ARRAY.channels, block)], log or log_of(PLAN))


def in_array_order(examples, rows):
    return rows[[[each.name for each in examples.analytes].index(name) for name in ARRAY.names]]


def assert_true_responses(examples):
    truth = ARRAY.steady(in_array_order(examples, examples.amounts.T).T)
    assert examples.responses == pytest.approx(truth, rel=0.2, abs=2e-4)
    assert examples.amounts.any(axis=1).sum() == len(PLAN)


def test_it_learns_the_responses_the_noise_and_the_kinetics():
    examples, settings = learn()
    assert_true_responses(examples)
    assert settings.response == "dR/R0"
    constants = in_array_order(examples, settings.time_constants)
    assert constants == pytest.approx(ARRAY.time_constants, rel=0.25)
    assert settings.noise == pytest.approx(ARRAY.noise / np.sqrt(settings.step), rel=0.15)


def test_a_log_that_leads_the_gas_changes_little():
    early = [replace(each, start=each.start - 30) for each in PLAN]
    examples, settings = learn(log=log_of(early))
    assert_true_responses(examples)
    constants = in_array_order(examples, settings.time_constants)
    assert constants == pytest.approx(ARRAY.time_constants, rel=0.25)


def test_exposures_too_short_to_settle_give_the_steady_response():
    short = bench_plan(ARRAY.gases, expose=45)
    assert_true_responses(learn(block_of(short, short[-1].end + 600, step=1.0), log_of(short))[0])


def test_several_recordings_each_have_their_own_rows():
    half = int(PLAN[12].start) - 200
    parts = [
        ArrayRecording(ARRAY.channels, block, path=Path(name))
        for name, block in (("a", BENCH[:half]), ("b", BENCH[half:]))
    ]
    log = [replace(x, recording=parts[x.start > half].path) for x in log_of(PLAN)]
    assert_true_responses(learn_from_recordings(parts, log)[0])


def test_signals_around_zero_are_differences():
    volts = BENCH.values / ARRAY.resistance - 1
    examples, settings = learn(replace(BENCH, values=volts))
    assert settings.response == "dR"
    assert_true_responses(examples)


@pytest.mark.parametrize("value", [np.nan, 0.0, 1e9])
def test_a_broken_channel_spoils_no_other(value):
    examples, settings = learn(changed(BENCH, 0, np.inf, [3], lambda _: value))
    sound, _ = learn()
    assert np.delete(examples.responses, 3, 1) == pytest.approx(
        np.delete(sound.responses, 3, 1), rel=0.01, abs=1e-5
    )
    assert np.isfinite(settings.drift).all()


def test_a_log_with_no_amounts_names_only():
    examples, _ = learn(log=[replace(x, concentration=None, unit=None) for x in log_of(PLAN)])
    assert {analyte.unit for analyte in examples.analytes} == {None}
    assert set(examples.amounts.flat) == {0, 1}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (Exposure("ammonia", 1e6, 1e6 + 60, 5, "ppm"), "recording's clock"),
        (Exposure("ammonia", 0, 1e6, 5, "ppm"), "need some clean air"),
        (Exposure("ammonia", 100, 400, 0, "ppm"), "no exposure"),
    ],
)
def test_a_log_that_cannot_teach_is_refused_with_the_cause(row, cause):
    with pytest.raises(InputError, match=cause):
        learn(log=[row])
