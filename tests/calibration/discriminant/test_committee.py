from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.discriminant.committee import fit_committee
from enose_daemon.calibration.discriminant.sensors import sensor_grid, sensor_subsets
from enose_daemon.inference.solver import Solver
from enose_sim.scenarios import ladder, mixtures
from tests.calibration.discriminant.bench import GASES, measured, scored, solve
from tests.examples import examples_of


@pytest.mark.parametrize(
    ("channels", "grid"),
    [
        ("s1f1 s1f2 s2f1 s2f2 s10f1 s10f2", [[0, 1], [2, 3], [4, 5]]),
        ("CO_peak NO2_peak VOC_peak CO_area NO2_area VOC_area", [[0, 3], [1, 4], [2, 5]]),
        ("MQ2 MQ3 MQ135", [[0], [1], [2]]),
        ("s1a s1b s2a s3b", [[0], [1], [2], [3]]),
    ],
)
def test_names_show_which_channels_share_a_sensor(channels, grid):
    assert sensor_grid(channels.split()).tolist() == grid


@pytest.mark.parametrize("sensors", [3, 4, 16])
def test_every_sensor_is_missed_by_some_member_and_seen_by_most(sensors):
    subsets = sensor_subsets(sensors, 0.625, 5)
    assert subsets[0].all()
    assert set(subsets.mean(axis=0) >= 0.5) == set(subsets.mean(axis=0) < 1) == {True}


def test_a_response_between_two_look_alikes_is_in_doubt_with_both_as_candidates():
    rng = np.random.default_rng(0)
    shapes = np.exp(rng.normal(size=(3, 8)) * 0.5)
    shapes[1] = shapes[0] * np.exp(0.12 * rng.normal(size=8))
    amounts = np.eye(3)[np.arange(150) % 3] * rng.uniform(20, 100, (150, 1))
    choice = choose_engine(
        examples_of(amounts @ shapes * rng.normal(1, 0.05, (150, 8)), amounts), "discriminant"
    )
    shares = np.linspace(0, 1, 41)[:, None]
    results = solve(choice, 50 * ((1 - shares) * shapes[0] + shares * shapes[1]))
    assert [results[end].analytes[0].name for end in (0, -1)] == ["gas0", "gas1"]
    doubts = [result for result in results if result.status != "identified"]
    assert doubts
    for doubt in doubts:
        first, second = doubt.candidates
        assert {each.analytes[0].name for each in (first, second)} == {"gas0", "gas1"}
        assert doubt.nearest == first.analytes[0].name
        assert first.probability >= second.probability
        assert first.analytes[0].concentration == pytest.approx(50, rel=0.2)
        assert sum(doubt.probabilities.values()) == pytest.approx(1)
        assert "probabilities" not in doubt.fields()


def test_a_gas_that_only_one_sensor_tells_apart_is_not_doubted():
    rng = np.random.default_rng(0)
    shapes = 1 + np.eye(5)

    def table(rows):
        amounts = np.eye(5)[np.arange(rows) % 5] * rng.uniform(20, 100, (rows, 1))
        return examples_of(amounts @ shapes * rng.normal(1, 0.03, (rows, 5)), amounts)

    assert scored(choose_engine(table(50), "discriminant"), table(200)).accuracy > 0.97


def test_slight_drift_is_named_and_a_response_far_from_every_class_is_a_stranger():
    rng = np.random.default_rng(0)
    shapes, labels = np.array([[2.0, 1, 1, 2], [1, 2, 2, 1], [3, 3, 1, 3]]), np.arange(60) % 3
    responses = shapes[labels] * rng.normal(1, 5e-4, (60, 4))
    choice = choose_engine(examples_of(responses, np.eye(3)[labels], unit=None))
    drifted = solve(choice, shapes * [1.03, 0.97, 1.02, 1.04])
    assert [result.analytes[0].name for result in drifted] == ["gas0", "gas1", "gas2"]
    assert max(result.misfit for result in drifted) < 1
    (stranger,) = solve(choice, [np.array([1.0, 1, 3, 3])])
    assert (stranger.status, stranger.candidates) == ("unknown", None)


def test_a_mixture_that_calibration_lacked_is_named_from_its_parts():
    amounts = np.vstack([ladder(GASES, 4, 3), mixtures(GASES, 150, 2, 1)])
    unseen = (amounts[:, :2] > 0).all(axis=1)
    bench = measured(amounts[~unseen])
    engine = fit_committee(bench)
    results = Solver(bench.analytes, engine).solve(measured(amounts[unseen]).patterns())
    pair = " + ".join(sorted(gas.name for gas in GASES[:2]))
    assert np.mean([max(r.probabilities, key=r.probabilities.get) == pair for r in results]) > 0.5


def test_on_a_drifting_array_most_wrong_guesses_are_doubted():
    bench = measured(ladder(GASES, 4, 4))
    noisy = bench.responses * np.random.default_rng(0).normal(1, 0.2, bench.responses.shape)
    choice = choose_engine(replace(bench, responses=noisy), "discriminant")
    later = measured(mixtures(GASES, 400, 1), seed=1)
    gains = np.random.default_rng(1).lognormal(0, 0.8, later.responses.shape)
    scores = scored(choice, replace(later, responses=later.responses * gains))
    assert 1 - scores.named - scores.unknown < 0.02
