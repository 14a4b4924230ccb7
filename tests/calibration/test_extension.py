from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.extension import extend_engine
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_sim.scenarios import ladder, mixtures
from tests.calibration.discriminant.bench import ARRAY, GASES, measured, scored, solve
from tests.examples import examples_of

LADDER = np.pad(ladder(ARRAY.gases[4:5], 4, 1), ((0, 0), (4, 0)))
FIFTH = examples_of(measured(LADDER).responses, LADDER[:, 4:], ARRAY.names[4:5])


def model_of(choice):
    return Model(channels=ARRAY.channels, analytes=choice.analytes, engine=choice.engine)


@pytest.fixture(scope="module", params=["forward", "discriminant"])
def model(request):
    return model_of(choose_engine(measured(ladder(GASES, 4, 3)), request.param))


def test_a_new_gas_from_four_exposures(model):
    choice = extend_engine(model, FIFTH)
    assert tuple(analyte.name for analyte in choice.analytes) == ARRAY.names[:5]
    assert (choice.engine.kind, choice.scores.count) == (model.engine.kind, 4)
    assert scored(choice, measured(mixtures(ARRAY.gases[:5], 100, 1), seed=1)).accuracy > 0.95


def test_a_second_unit_reads_even_the_gas_that_was_not_repeated(model):
    other = ARRAY.another_unit(spread=0.4)
    choice = extend_engine(model, measured(ladder(GASES[:3], 2, 1), other))
    later = measured(mixtures(GASES, 100, 1), other, seed=1)
    assert scored(model, later).accuracy < 0.5
    assert min(analyte.right for analyte in scored(choice, later).analytes) > 0.85


def test_a_gas_can_be_named_first_and_measured_later(model):
    label = examples_of(FIFTH.responses, np.ones((4, 1)), ARRAY.names[4:5], unit=None)
    named = extend_engine(model, label)
    (finding,) = solve(named, FIFTH.responses[:1])[0].analytes
    assert (finding.name, finding.concentration) == (ARRAY.names[4], None)
    assert scored(named, measured(mixtures(GASES, 50, 1), seed=1)).accuracy > 0.95
    assert scored(extend_engine(model_of(named), FIFTH), FIFTH).accuracy == 1


def test_names_match_in_any_case_and_the_range_grows(model):
    more = measured(np.array([[2 * GASES[0].high]]))
    choice = extend_engine(
        model, examples_of(more.responses, more.amounts, [GASES[0].name.upper()])
    )
    assert [a.name for a in choice.analytes] == [a.name for a in model.analytes]
    assert (choice.analytes[0].low, choice.analytes[0].high) == (GASES[0].low, 2 * GASES[0].high)
    assert choice.scores is None


def test_another_unit_of_amount_is_refused(model):
    with pytest.raises(InputError, match="give them in ppm"):
        extend_engine(model, measured(ladder(GASES[:1]), unit="%"))


def test_another_kind_of_measurement_is_refused(model):
    with pytest.raises(InputError, match="not measured as the model's were"):
        extend_engine(model, replace(FIFTH, kind="tracking", histories=np.zeros((4, 3, 16))))


def test_the_score_is_that_of_the_extended_model_or_there_is_none(model):
    other = ARRAY.another_unit(spread=0.5)
    assert extend_engine(model, measured(ladder(GASES, 1, 1) * 3, other)).scores is None
    choice = extend_engine(model, measured(ladder(GASES, 3, 1), other))
    later = scored(choice, measured(mixtures(GASES, 200, 1), other, seed=1)).accuracy
    low, high = choice.scores.interval
    assert low <= later <= high
    assert choice.scores.accuracy == pytest.approx(later, abs=0.15)
