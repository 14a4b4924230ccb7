import numpy as np
import pytest

from enose_sim import FilmArray, Release
from enose_sim.films import Films
from enose_sim.gases import air_at
from enose_sim.scenarios import bench_plan, ladder, mixtures

STILL = {"noise": 0, "scatter": 0, "drift": 0, "humidity": 0, "temperature": 0}


def response(array, releases, seconds, step=1.0):
    return array.recording(releases, seconds, step).values / array.resistance - 1


def test_a_linear_film_rises_and_recovers_with_its_time_constant():
    array = FilmArray(4, saturation=0, **STILL)
    found = response(array, [Release(10, 70, {"ethanol": 50})], 200)
    times, lag = np.arange(200.0)[:, None], array.time_constants[1]
    share = np.exp(-(times - 70).clip(0) / lag) - np.exp(-(times - 10).clip(0) / lag)
    np.testing.assert_allclose(found, share * 50 * array.sensitivity[1], atol=1e-12)


def test_films_saturate_and_gases_compete():
    array = FilmArray()
    low, high, other, both = array.steady(
        [[10, 0, 0, 0], [100, 0, 0, 0], [0, 200, 0, 0], [100, 200, 0, 0]]
    )
    assert ((low < high) & (high < 10 * low)).all()
    assert ((high < both) & (both < high + other)).all()


def test_a_ramp_rises_steadily_to_the_steady_response():
    array = FilmArray(4, **STILL)
    found = response(array, [Release(0, 1e9, {"ammonia": 80}, ramp=3600)], 4500, 30)
    assert (np.diff(found[1:120], axis=0) > 0).all()
    np.testing.assert_allclose(found[-1], array.steady([80, 0, 0, 0]), rtol=1e-6)


def test_noise_drift_and_humidity_have_the_sizes_asked_for():
    noisy = FilmArray(64, **STILL | {"noise": 1e-4})
    assert np.median(response(noisy, [], 500).std(axis=0)) == pytest.approx(1e-4, rel=0.2)
    daily = response(FilmArray(64, **STILL | {"drift": 1e-3}), [], 60 * 86400, 86400)
    assert np.diff(daily, axis=0).std() == pytest.approx(1e-3, rel=0.5)
    damp = FilmArray(4, **STILL | {"humidity": 5}).recording([], 5 * 86400, 600)
    assert np.ptp(damp.humidity) == pytest.approx(10, rel=0.1)
    assert np.corrcoef(damp.humidity, damp.values[:, 0])[0, 1] > 0.99


def test_sampling_in_pieces_gives_the_same_recording():
    array, releases = (
        FilmArray(),
        [Release(5, 40, {"ammonia": 20}), Release(30, 60, {"toluene": 9})],
    )
    films = Films(array)
    pieces = [
        films.sample(times, air_at(times, releases, array.names)).values
        for times in np.split(np.arange(100.0), [1, 5, 33, 34, 61])
    ]
    np.testing.assert_allclose(np.vstack(pieces), array.recording(releases, 100, 1).values)


def test_the_seed_fixes_the_array_and_another_gas_leaves_it_as_it_was():
    np.testing.assert_equal(FilmArray(8, 3).sensitivity, FilmArray(8, 30).sensitivity[:3])
    assert not np.allclose(FilmArray(seed=1).sensitivity, FilmArray(seed=2).sensitivity)


def test_copies_of_a_type_answer_alike_and_another_unit_nearly_so():
    array = FilmArray(12, types=3)
    logs = np.log(array.sensitivity).reshape(4, 3, 4)
    assert logs.std(axis=2).mean() < 0.2 * logs.std(axis=1).mean()
    ratio = array.another_unit().sensitivity / array.sensitivity
    assert 0.05 < np.log(ratio).std() < 0.3


def test_scenarios_span_each_range_and_never_overlap():
    gases = FilmArray().gases
    steps = ladder(gases)
    np.testing.assert_allclose(steps.max(axis=0), [gas.high for gas in gases])
    assert ((steps > 0).sum(axis=1) == 1).all()
    assert ((mixtures(gases, 20, size=3) > 0).sum(axis=1) == 3).all()
    edges = [edge for each in bench_plan(gases, pairs=3) for edge in (each.start, each.end)]
    assert len(edges) == 70
    assert edges == sorted(edges)
