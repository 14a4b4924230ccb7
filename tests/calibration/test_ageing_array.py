"""An array whose sensors lose their gain at different rates, and a model that follows it."""

import copy

import numpy as np
import pytest

from enose_daemon.calibration.adaptation import adapted_model
from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.recordings.table import settings_from_table
from enose_daemon.inference.solver import Solver
from enose_daemon.service.recent_events import RecentEvents
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from enose_sim.scenarios import ladder, mixtures
from tests.calibration.discriminant.bench import measured
from tests.examples import amounts_in

NEW = FilmArray(12, 4, seed=2, scatter=0.04)
# The second gas is a look-alike of the first.
NEW.sensitivity[1] = NEW.sensitivity[0] * NEW.gases[0].high / NEW.gases[1].high
NEW.sensitivity[1] *= np.random.default_rng(0).lognormal(0, 0.25, 12)
RATES = np.random.default_rng(1).normal(-0.2, 0.3, 12)
OLD = 0.8


def aged(gains):
    array = copy.copy(NEW)
    array.sensitivity = NEW.sensitivity * gains
    return array


def pattern_of(array, gas, amount, seed=0):
    amounts = amount * (np.array(NEW.names) == gas)
    return Pattern(response=array.patterns(amounts[None], seed)[0])


def read(model, patterns):
    return Solver(model.analytes, model.engine).solve(patterns)


@pytest.fixture(scope="module", params=["discriminant", "forward"])
def model(request):
    bench = measured(ladder(NEW.gases, 5, 4), NEW)
    choice = choose_engine(bench, request.param)
    return Model(
        channels=NEW.channels,
        analytes=choice.analytes,
        engine=choice.engine,
        stream=settings_from_table(bench, "dR/R0"),
        calibrated_at=1.0,
        scores=choice.scores,
    )


def live(model, recent, ages, seed):
    """Each event's outcome, at each of these ages in turn."""
    outcomes = []
    for number, (age, amounts) in enumerate(
        zip(ages, mixtures(NEW.gases, len(ages), 1, seed), strict=True)
    ):
        gas = NEW.names[amounts.argmax()]
        pattern = pattern_of(aged(np.exp(age * RATES)), gas, amounts.max(), seed + number)
        (result,) = read(model, [pattern])
        recent.add(number, pattern, result, model)
        if result.status == "identified" and not result.candidates:
            outcomes.append("named" if set(amounts_in(result)) == {gas} else "wrong")
        else:
            outcomes.append("in doubt" if result.candidates else "stranger")
            assert result.candidates or recent.fault(model), "the fault must come before strangers"
    return outcomes


def test_it_is_named_then_doubted_with_the_fault_raised_then_named_again(model):
    recent = RecentEvents()
    recent.use(model)
    assert set(live(model, recent, np.zeros(60), seed=100)) == {"named"}
    assert recent.fault(model) is None

    later = live(model, recent, np.linspace(0, OLD, 80), seed=200)
    assert "wrong" not in later
    assert "in doubt" in later
    recent = RecentEvents.model_validate(unpack(pack(recent.model_dump())))
    wanted = recent.wanted_exposures(model)
    assert 2 <= len(wanted) <= 6
    assert all(each["analyte"] in recent.fault(model) for each in wanted)

    for seed, each in enumerate(wanted):
        gas, amount = each["analyte"], each["concentration"]
        pattern = pattern_of(aged(np.exp(OLD * RATES)), gas, amount, seed)
        model = adapted_model(model, pattern, {gas: amount})
    recent.use(model)
    mended = live(model, recent, np.full(60, OLD), seed=300)
    assert set(mended) <= {"named", "in doubt"}
    assert mended.count("named") >= 57
    assert recent.fault(model) is None


def test_one_exposure_restores_a_lost_gain_for_every_gas(model):
    weak = aged(0.3)
    gas = NEW.gases[2]
    adapted = adapted_model(model, pattern_of(weak, gas.name, 60), {gas.name.upper(): 60})
    for each in NEW.gases:
        (result,) = read(adapted, [pattern_of(weak, each.name, each.high / 2, seed=1)])
        assert amounts_in(result) == pytest.approx({each.name: each.high / 2}, rel=0.25)
    assert np.median(adapted.stream.gases / model.stream.gases) == pytest.approx(0.3, rel=0.2)


def test_a_blocked_inlet_is_not_adapted_to(model):
    with pytest.raises(InputError, match="Check the inlet"):
        adapted_model(model, pattern_of(aged(0.03), NEW.names[0], 60), {NEW.names[0]: 60})


@pytest.mark.parametrize(
    ("truth", "fields", "told"),
    [
        ({"xenon": 5}, {}, "no analyte 'xenon'"),
        ({NEW.names[0]: None}, {}, "give the amount"),
        ({NEW.names[0]: np.nan}, {}, "give the amount"),
        ({NEW.names[0]: 60}, {"off_scale": True}, "off their scale"),
        ({NEW.names[0]: 60}, {"elapsed": 2.0, "window": 1.0}, "too short"),
    ],
)
def test_an_event_that_cannot_teach_is_refused(model, truth, fields, told):
    pattern = pattern_of(NEW, NEW.names[0], 60).model_copy(update=fields)
    with pytest.raises(InputError, match=told):
        adapted_model(model, pattern, truth)
