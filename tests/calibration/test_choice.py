from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.discriminant.committee import fit_committee
from enose_daemon.calibration.validation.folds import folds
from enose_daemon.calibration.validation.method import Method
from enose_daemon.calibration.validation.trial import cross_validate
from enose_daemon.types.errors import InputError
from enose_sim.scenarios import ladder, mixtures
from tests.calibration.discriminant.bench import GASES, measured, scored, solve
from tests.examples import examples_of

BENCH = measured(ladder(GASES, 4, 2))


def test_the_forward_engine_wins_a_tie():
    shares = []
    choice = choose_engine(BENCH, progress=lambda _what, share: shares.append(share))
    assert choice.engine.kind == "forward"
    assert choice.scores.candidates["committee"] > 0.9
    assert shares == sorted(shares)
    assert all(analyte.detection_limit > 0 for analyte in choice.analytes)


def test_the_discriminant_wins_where_responses_do_not_add_up():
    amounts = np.vstack([mixtures(GASES[:2], 60, 1), mixtures(GASES[:2], 40, 2)])
    examples = measured(amounts)
    examples.responses[60:] *= -0.5
    choice = choose_engine(examples)
    assert choice.engine.kind == "discriminant"
    assert choice.scores.accuracy > 0.75 > choice.scores.candidates["forward model"]
    assert choose_engine(examples, "forward").engine.kind == "forward"


def test_scores_are_of_held_out_groups():
    """Noise can be learned by heart, and the rows of a group are copies."""
    groups = np.repeat(np.arange(40), 3)
    noise = np.random.default_rng(0).normal(size=(40, 12))[groups]
    choice = choose_engine(examples_of(noise, np.eye(4)[groups % 4], unit=None, groups=groups))
    assert choice.scores.accuracy < 0.55


def test_labels_are_named_with_no_amounts_and_zero_is_not_clean_air():
    labels = np.eye(4)[np.arange(40) % 4]
    responses = measured(labels * [gas.high for gas in GASES]).responses
    choice = choose_engine(examples_of(responses, labels, unit=None))
    first, dark = solve(choice, [responses[0], np.zeros(16)])
    assert (first.status, first.fields()["analytes"]) == ("identified", [{"name": "gas0"}])
    assert dark.status == "unknown"
    assert {analyte.detection_limit for analyte in choice.analytes} == {None}


def test_hopeless_and_unfittable_candidates_leave_the_race():
    def misled(examples):
        return fit_committee(replace(examples, amounts=np.roll(examples.amounts, 1, axis=1)))

    def refusing(_examples):
        raise InputError("too little")

    examples = measured(ladder(GASES, 4, 5))
    methods = [Method(fit.__name__, fit) for fit in (misled, fit_committee, refusing)]
    trials = cross_validate(methods, examples, folds(examples), lambda *_: None)
    assert [len(done) for done in trials.values()] == [1, 5, 0]


def test_amounts_lost_in_the_noise_are_below_the_detection_limit():
    amounts = np.r_[np.zeros(60), np.repeat([1e-5, 1e-4, 0.1, 1], 10)][:, None] * GASES[0].high
    (analyte,) = choose_engine(measured(amounts), "discriminant").analytes
    assert analyte.detection_limit == pytest.approx(0.1 * GASES[0].high)


@pytest.mark.parametrize("unit", ["ppm", None])
@pytest.mark.parametrize(("gases", "repeats"), [(1, 1), (1, 3), (3, 1), (2, 2)])
def test_the_smallest_calibrations_read_their_own_examples(gases, repeats, unit):
    amounts = ladder(GASES[:gases], 1, repeats)
    examples = examples_of(measured(amounts).responses, amounts if unit else amounts > 0, unit=unit)
    choice = choose_engine(examples, "discriminant")
    assert (choice.scores is None) == (repeats == 1)
    assert scored(choice, examples).accuracy == 1


def test_dead_constant_and_gappy_channels_in_the_calibration():
    responses = BENCH.responses.copy()
    responses[np.random.default_rng(0).random(responses.shape) < 0.05] = np.nan
    responses[:, :3] = np.nan, 0, 0.25
    assert choose_engine(replace(BENCH, responses=responses), "discriminant").scores.accuracy > 0.9


@pytest.mark.parametrize(("kept", "message"), [(0, "no example has a gas"), (3, GASES[3].name)])
def test_an_analyte_with_no_example_is_named(kept, message):
    with pytest.raises(InputError, match=message):
        choose_engine(replace(BENCH, amounts=BENCH.amounts * (np.arange(4) < kept)))


@pytest.mark.parametrize(("blanks", "kind"), [(3, "forward"), (2, "discriminant")])
def test_held_out_clean_air_alone_neither_scores_nor_chooses(blanks, kind):
    choice = choose_engine(measured(np.vstack([ladder(GASES, 1, 1), np.zeros((blanks, 4))])))
    assert (choice.engine.kind, choice.scores) == (kind, None)
