from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.pattern import Pattern
from enose_sim.scenarios import ladder, mixtures
from tests.calibration.discriminant.bench import ARRAY, GASES, measured, scored, solve

HIGHS = np.diag([gas.high for gas in GASES])
SINGLES = measured(mixtures(GASES, 300, size=1, seed=5), seed=1)


@pytest.fixture(scope="module")
def choice():
    return choose_engine(measured(ladder(GASES, 4, 3)), "discriminant")


@pytest.fixture(scope="module")
def with_mixtures():
    amounts = np.vstack([mixtures(GASES, 100, 1), mixtures(GASES, 150, 2, 1), np.zeros((20, 4))])
    return choose_engine(measured(amounts), "discriminant")


def test_amounts_between_the_calibrated_ones_are_read(choice):
    scores = scored(choice, SINGLES)
    assert scores.accuracy > 0.97
    assert max(analyte.median_error for analyte in scores.analytes) < 0.05


def test_mixtures_are_read_and_intervals_hold_nine_times_in_ten(with_mixtures):
    pairs = scored(with_mixtures, measured(mixtures(GASES, 300, seed=6), seed=1))
    assert pairs.accuracy > 0.85
    assert 0.83 < pairs.coverage < 0.97
    assert 0.83 < scored(with_mixtures, SINGLES).coverage < 0.97


def test_a_mixture_is_unknown_to_a_model_of_single_gases(choice):
    results = solve(choice, measured(0.7 * (HIGHS + np.roll(HIGHS, 1, axis=0))).responses)
    assert {result.status for result in results} == {"unknown"}


@pytest.mark.parametrize("model", ["choice", "with_mixtures"])
def test_clean_air_is_none_with_or_without_blanks(model, request):
    results = solve(request.getfixturevalue(model), measured(np.zeros((100, 4)), seed=2).responses)
    assert sum(result.status == "none" for result in results) >= 98


@pytest.mark.parametrize("model", ["choice", "with_mixtures"])
def test_a_strange_gas_is_unknown_with_a_hint(model, request):
    amounts = ladder(ARRAY.gases)
    strangers = measured(amounts[amounts[:, 4:].any(axis=1)])
    results = solve(request.getfixturevalue(model), strangers.responses)
    assert {result.status for result in results} == {"unknown"}
    assert {result.nearest for result in results} <= set(ARRAY.names[:4])


def test_the_hint_is_the_likest_gas(choice):
    responses = measured(0.5 * HIGHS).responses * np.tile([0.6, 1.4], 8)
    assert [result.nearest for result in solve(choice, responses)] == list(ARRAY.names[:4])


@pytest.mark.parametrize("times", [2.5, 10, 40])
def test_past_the_range_is_flagged_and_never_read_low(choice, times):
    for gas, result in zip(GASES, solve(choice, measured(times * HIGHS).responses), strict=True):
        (finding,) = result.analytes
        assert (finding.name, finding.over_range) == (gas.name, True)
        assert finding.concentration > gas.high


def test_the_top_of_the_range_is_not_over_it(choice):
    results = solve(choice, measured(0.97 * HIGHS, seed=3).responses)
    assert [result.analytes[0].over_range for result in results] == [None] * 4


@pytest.mark.parametrize("value", [np.nan, np.inf, 5.0])
def test_dead_and_wild_channels_are_done_without(choice, value):
    responses = SINGLES.responses.copy()
    responses[:, [2, 9]] = value
    assert scored(choice, replace(SINGLES, responses=responses)).accuracy > 0.95


def test_a_gas_that_only_one_channel_sees_is_not_clean_air(with_mixtures):
    assert {result.status for result in solve(with_mixtures, 0.05 * np.eye(16))} == {"unknown"}


def test_a_mostly_dead_array_gives_no_reading(choice):
    (result,) = solve(choice, [np.r_[np.zeros(4), np.full(12, np.nan)]])
    assert result.status == "invalid"


@pytest.mark.parametrize("rest", [0.0, np.nan])
def test_off_scale_is_unknown(choice, rest):
    pattern = Pattern(response=np.r_[np.nan, np.full(15, rest)], off_scale=True)
    assert Solver(choice.analytes, choice.engine).solve([pattern])[0].status == "unknown"


def test_a_rising_response_is_read_at_its_steady_value():
    examples = measured(ladder(GASES, 4, 3), time_constants=np.full((4, 16), 20.0))
    fitted = choose_engine(examples, "discriminant")
    early = measured(0.5 * HIGHS).responses[0] * (1 - np.exp(-0.5))
    (result,) = Solver(fitted.analytes, fitted.engine).solve([Pattern(response=early, elapsed=10)])
    assert result.analytes[0].concentration == pytest.approx(0.5 * GASES[0].high, rel=0.15)


def test_a_stored_engine_reads_each_pattern_alone_as_it_does_in_a_batch(with_mixtures):
    stored = DiscriminantEngine.model_validate(unpack(pack(with_mixtures.engine)))
    solver = Solver(with_mixtures.analytes, stored)
    batch = solve(with_mixtures, SINGLES.responses)
    for pattern, expected in list(zip(SINGLES.patterns(), batch, strict=True))[::15]:
        (alone,) = solver.solve([pattern])
        assert [f.concentration for f in alone.analytes] == pytest.approx(
            [f.concentration for f in expected.analytes], rel=1e-9
        )


@given(arrays(float, 16, elements=st.floats()))
def test_any_numbers_give_a_finite_result_and_large_ones_are_never_clean(with_mixtures, response):
    (result,) = solve(with_mixtures, [response])
    assert all(0 <= f.low <= f.concentration <= f.high < np.inf for f in result.analytes)
    if (np.abs(response[np.isfinite(response)]) > 0.01).any():
        assert result.status != "none"
