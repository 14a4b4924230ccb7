from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.inference.solver import Solver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError
from enose_daemon.types.forward import ForwardEngine
from tests.examples import examples_of
from tests.inference.forward.bench import accuracy, bench

CURVES = {
    "saturating": lambda share: 5 * share / (1 + 4 * share),
    "power": lambda share: share**0.5,
    "quadratic": lambda share: share * (1.8 - 0.8 * share),
}


def exposures(rows=90, size=1, channels=12, gases=3, seed=0):
    """Amounts from 3 to 100, the fingerprints, and a generator for the noise."""
    fingerprints = np.random.default_rng(1).lognormal(0, 0.8, (gases, channels))
    rng = np.random.default_rng(seed)
    present = (np.arange(rows)[:, None] + np.arange(gases)) % gases < size
    return present * 100 * rng.uniform(0.03**0.5, 1, present.shape) ** 2, fingerprints, rng


def measured(curve=lambda share: share, scatter=0.03, floor=1e-3, **shape):
    amounts, fingerprints, rng = exposures(**shape)
    clean = curve(amounts / 100) @ fingerprints
    responses = clean * rng.normal(1, scatter, clean.shape) + rng.normal(0, floor, clean.shape)
    return examples_of(responses, amounts)


@pytest.mark.parametrize("curve", CURVES)
def test_the_curve_that_made_the_data_is_picked(curve):
    engine = fit_forward(measured(CURVES[curve]))
    assert engine.curve == curve
    assert accuracy(engine, measured(CURVES[curve], seed=5)) >= 0.98


def test_each_kind_of_noise_is_recovered():
    amounts, fingerprints, rng = exposures(rows=300, channels=16)
    amounts[::4] = 0
    direction = rng.normal(size=16)
    clean = amounts / 100 @ fingerprints * rng.normal(1, 0.2, (300, 1))
    responses = clean * rng.normal(1, 0.1, clean.shape) + rng.normal(0, 0.01, clean.shape)
    responses += rng.normal(0, 0.03, (300, 1)) * direction
    engine = fit_forward(examples_of(responses, amounts))
    assert engine.gain_spread == pytest.approx(0.2, rel=0.25)
    assert np.median(engine.scatter / engine.fingerprints) == pytest.approx(0.1, rel=0.25)
    assert np.median(engine.floor) == pytest.approx(0.01, rel=0.25)
    along = np.linalg.norm(engine.ambient @ direction) / (direction @ direction)
    assert along == pytest.approx(0.03, rel=0.25)


def test_a_shared_change_of_sensitivity_is_learned_and_not_read_as_gas():
    def swaying(seed):
        examples = measured(rows=150, channels=16, scatter=0.02, seed=seed)
        change = np.random.default_rng(seed + 9).normal(0, 0.2, (150, 1)) * np.cos(np.arange(16))
        return replace(examples, responses=examples.responses * (1 + change))

    engine = fit_forward(swaying(0))
    assert np.median(engine.scatter / engine.fingerprints) < 0.04
    assert accuracy(engine, swaying(5)) >= 0.97


@pytest.mark.parametrize("competition", [0, 1])
def test_mixtures_show_whether_metal_oxides_compete(competition):
    def oxides(*sizes, seed=0):
        drawn = [exposures(60, size, seed=seed + size) for size in sizes]
        amounts, (_, fingerprints, rng) = np.vstack([each[0] for each in drawn]), drawn[0]
        deposits = amounts[..., None] * fingerprints**2
        clean = deposits.sum(axis=1) ** 0.5 if competition else (deposits**0.5).sum(axis=1)
        return examples_of(clean * rng.normal(1, 0.02, clean.shape), amounts)

    engine = fit_forward(oxides(1, 2))
    assert engine.competition == pytest.approx(competition, abs=0.1)
    assert accuracy(engine, oxides(2, 3, seed=5)) >= 0.9


def test_a_channels_unit_and_sign_do_not_change_the_reading():
    units = np.geomspace(1e-6, 1e6, 12) * np.tile([1, -1], 6)
    train, test = (
        replace(x, responses=x.responses * units) for x in (measured(), measured(seed=5))
    )
    assert accuracy(fit_forward(train), test) >= 0.98


def test_dead_flat_and_wild_values_in_calibration_do_little_harm():
    def spoiled(seed):
        examples = measured(channels=16, seed=seed)
        examples.responses[:, 0], examples.responses[:, 1] = np.nan, 0
        examples.responses[::7, 2] = np.nan
        return examples

    train = spoiled(0)
    train.responses[5, 4], train.responses[40, 9] = 1e4, -300
    assert accuracy(fit_forward(train), spoiled(5)) >= 0.97


@pytest.mark.parametrize(
    "case",
    [
        {"channels": 4},
        {"channels": 1, "gases": 1},
        {"gases": 1},
        {"rows": 12},
        {"size": 2},
        {"scatter": 0, "floor": 0},
        {"rows": 5000},
    ],
    ids=str,
)
def test_small_plain_and_large_calibrations_work(case):
    engine = fit_forward(measured(**case))
    assert accuracy(engine, measured(**case | {"rows": 60, "seed": 5})) >= 0.9


def test_gases_without_amounts_are_named():
    names = tuple(Analyte(name=name) for name in "abc")
    train, test = (
        replace(x, analytes=names, amounts=np.sign(x.amounts))
        for x in (measured(), measured(seed=5))
    )
    engine = fit_forward(train)
    assert accuracy(engine, test) >= 0.95
    assert Solver(names, engine).solve(test.patterns()[:1])[0].analytes[0].concentration is None


@pytest.mark.parametrize(
    ("case", "message"), [({"rows": 4}, "at least 6 exposures"), ({"channels": 300}, "up to 256")]
)
def test_what_cannot_be_fitted_is_refused(case, message):
    with pytest.raises(InputError, match=message):
        fit_forward(measured(**case))


def test_the_engine_is_plain_data():
    engine = bench().engine
    assert pack(ForwardEngine(**unpack(pack(engine)))) == pack(engine)
