"""Calibrations whose easy score would be too good."""

import re
from dataclasses import replace

import numpy as np
import pytest

from enose_daemon import api
from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.flattery import copies_of_the_truth
from enose_daemon.calibration.lesson import load_examples
from enose_daemon.calibration.validation.estimate import accuracy_interval, selection_bias
from enose_daemon.calibration.validation.groups import DAY, Grouping, days_of, independent_groups
from enose_sim.scenarios import ladder
from tests.calibration.discriminant.bench import GASES, measured
from tests.examples import examples_of
from tests.stream.sniffing import ARRAY, sniff, write_sniff

MONDAY = 1.7e9


def labelled(responses, labels, **fields):
    return examples_of(responses, np.eye(labels.max() + 1)[labels], unit=None, **fields)


def one_odour_on_many_days(**fields):
    rng, days = np.random.default_rng(0), np.repeat(np.arange(16), 5)
    responses = rng.normal(1, 0.2, (16, 8))[days] + rng.normal(0, 0.01, (80, 8))
    return labelled(responses, days % 2, **{key: value(days) for key, value in fields.items()})


@pytest.mark.parametrize(
    ("fields", "grouping"),
    [
        ({"groups": lambda days: days}, Grouping.GROUP),
        ({"times": lambda days: MONDAY + DAY * days + np.arange(80)}, Grouping.DAY),
        ({"runs": lambda days: days}, Grouping.RUN),
        ({}, Grouping.STRETCH),
    ],
)
def test_days_are_held_out_however_they_are_known(fields, grouping):
    grouped = independent_groups(one_odour_on_many_days(**fields))
    assert grouped.grouping is grouping
    assert not np.ptp(grouped.examples.groups.reshape(16, 5), axis=1).any()


def test_one_odour_under_two_names_scores_as_a_guess_and_the_easy_score_is_shown():
    choice = choose_engine(one_odour_on_many_days(runs=lambda days: days))
    assert choice.scores.accuracy < 0.7
    assert "each file kept together" in choice.scores.validation
    assert re.search(r"shuffled the score would be (9\d|100)%", choice.cautions[0])


def test_one_drifting_sample_cut_into_classes_by_order_is_called_out():
    walk = np.random.default_rng(0).normal(0, 0.01, (80, 6)).cumsum(axis=0)
    choice = choose_engine(labelled(1 + walk, np.arange(80) // 20))
    assert choice.scores.accuracy < 0.7
    assert "each came in one stretch" in choice.cautions[0]


def test_a_class_of_one_day_is_named_and_the_rest_are_held_out_by_day():
    labels, days = np.r_[np.arange(20) % 2, [2] * 5], np.arange(25) // 5
    responses = np.random.default_rng(0).normal(np.eye(3)[labels], 0.05)
    grouped = independent_groups(labelled(responses, labels, times=MONDAY + DAY * days))
    assert (grouped.grouping, grouped.confounded.tolist()) == (Grouping.DAY, [False, False, True])
    assert len(set(grouped.examples.groups)) == 4 + 5


@pytest.mark.parametrize("seed", range(10))
def test_independent_exposures_in_sorted_order_are_left_apart(seed):
    grouped = independent_groups(measured(ladder(GASES, 3, 5), seed=seed))
    assert (grouped.grouping, grouped.confounded.any()) == (Grouping.EXAMPLE, False)


def test_a_day_ends_at_a_long_pause_or_after_24_hours():
    hours = np.array([22, 23, 25, 46, 47, *range(60, 110, 5)])
    assert days_of(3600.0 * hours).tolist() == [0] * 3 + [1] * 2 + [2] * 5 + [3] * 5


def test_a_log_gives_sniffs_their_groups_and_ages(tmp_path):
    rows = ["recording,analyte,group,age"]
    for n in range(4):
        write_sniff(tmp_path / f"{n}.csv", sniff(ARRAY.names[n % 2], n))
        rows.append(f"{n}.csv,{ARRAY.names[n % 2]},{('Mon', 'MON', 'tue', 'Tue')[n]},{n // 2}")
    (tmp_path / "log.csv").write_text("\n".join(rows))
    examples = load_examples([], tmp_path / "log.csv").examples
    assert (examples.groups.tolist(), examples.ages.tolist()) == ([0, 0, 1, 1], [0, 0, 1, 1])


@pytest.mark.parametrize(("noise", "is_copy"), [(0, True), (1e-3, False)])
def test_a_channel_that_follows_the_set_point_is_found(noise, is_copy):
    bench = measured(ladder(GASES, 3, 3))
    responses = bench.responses * np.random.default_rng(0).normal(1, 0.3, bench.responses.shape)
    assert not choose_engine(replace(bench, responses=responses), "forward").cautions
    responses[:, 2] = bench.amounts.sum(axis=1) * np.random.default_rng(1).normal(1, noise, 36)
    examples = replace(bench, responses=responses)
    assert copies_of_the_truth(examples) == ["s3"] * is_copy
    (caution,) = choose_engine(examples, "forward").cautions
    assert caution.startswith("s3 follows the truth")
    assert "% without" in caution


def test_the_best_of_many_guessers_is_scored_as_a_guesser():
    rng, claims = np.random.default_rng(0), []
    for _ in range(10):
        right = {str(n): rng.random(40) < 0.5 for n in range(10)}

        def choose(rows, right=right):
            return max(right, key=lambda name: right[name][rows].mean())

        best = right[choose(np.arange(40))].mean()
        claims.append((best, best - selection_bias(right, np.arange(40), choose)))
    raw, allowed = np.mean(claims, axis=0)
    assert raw > 0.6
    assert allowed == pytest.approx(0.5, abs=0.05)


def test_the_interval_holds_nine_times_in_ten_though_a_groups_rows_agree():
    rng, groups, held = np.random.default_rng(0), np.repeat(np.arange(20), 6), []
    for _ in range(300):
        right = rng.random(120) < rng.beta(3, 1, 20)[groups]
        low, high = accuracy_interval(right.mean(), right, groups)
        held.append(low <= 0.75 <= high)
    assert 0.88 < np.mean(held) < 0.97


def test_a_set_point_column_is_left_out_of_the_model_unless_it_is_asked_for(tmp_path):
    bench = measured(ladder(GASES[:2], 4, 3))
    header = [*(f"{gas.name} [ppm]" for gas in GASES[:2]), *bench.channels, "s99"]
    rows = np.column_stack([bench.amounts, bench.responses, 2 * bench.amounts[:, 0]])
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header=",".join(header), comments="")
    done = api.calibrate(tmp_path / "t.csv", engine="forward")
    assert done.model.channels == bench.channels
    assert done.advice[0].startswith("Left out s99")
    options = api.ReadOptions(channels=("s*",))
    assert (
        "s99" in api.calibrate(tmp_path / "t.csv", engine="forward", options=options).model.channels
    )
