import numpy as np
import pytest

from enose_daemon.analysis.findings import find_events
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.stream.kinetics import fitted_rise
from enose_sim import FilmArray
from enose_sim.scenarios import bench_plan, in_turn
from tests.examples import amounts_in
from tests.stream.air import block_of, model_from


def test_time_constants_are_fitted_whatever_the_onset_and_a_deaf_channel_has_none():
    times, taus = np.arange(7.0, 100, 2), np.array([10.0, 25, 40, 20, 20])
    responses = -np.expm1(-times[:, None] / taus) * [1, -2, 1, 0, np.nan]
    responses += np.random.default_rng(0).normal(0, 0.005, responses.shape)
    logs, errors = fitted_rise(times + 1000, responses, np.full(5, 20.0))
    assert np.exp(logs[:3]) == pytest.approx(taus[:3], rel=0.1)
    assert errors[:3].max() < 0.1
    assert np.isnan(logs[3:]).all()


def test_two_gases_with_one_steady_pattern_are_named_by_their_rise():
    array = FilmArray(8, 2, noise=5e-5, scatter=0.1)
    first, second = array.gases
    array.sensitivity[1] = array.sensitivity[0] * first.high / second.high
    array.time_constants[1] = 2 * array.time_constants[0]
    plan = bench_plan(array.gases, repeats=5)
    model = model_from(block_of(plan, plan[-1].end + 600, array, seed=0), plan)
    gases = [first, second] * 6
    releases = in_turn([{gas.name: gas.high / 2} for gas in gases], recover=900)
    block = block_of(releases, releases[-1].end + 900, array)
    events = find_events(ArrayRecording(array.channels, block), model).results
    right = [set(amounts_in(x)) == {gas.name} for x, gas in zip(events, gases, strict=True)]
    assert sum(right) >= 11
