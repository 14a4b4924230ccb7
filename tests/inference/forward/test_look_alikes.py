"""Two gases with one steady pattern, of which the second rises half as fast."""

from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.inference.solver import Solver
from enose_daemon.types.pattern import Pattern
from tests.examples import examples_of

RNG = np.random.default_rng(0)
SHAPES = np.exp(RNG.normal(0, 0.6, (2, 12)))[[0, 0, 1]] * 1e-4
TAUS = np.outer([15, 30, 20], RNG.uniform(0.7, 1.4, 12))


def responses(amounts, seed):
    rng = np.random.default_rng(seed)
    clean = amounts @ SHAPES
    return clean * rng.normal(1, 0.15, clean.shape) + rng.normal(0, 2e-5, clean.shape)


@pytest.fixture(scope="module")
def solver():
    amounts = np.eye(3)[np.arange(240) % 3] * np.geomspace(10, 100, 240)[:, None]
    examples = replace(examples_of(responses(amounts, 0), amounts), time_constants=TAUS)
    return Solver(examples.analytes, fit_forward(examples))


def read(solver, gas, taus=None):
    rise = None if taus is None else np.array([np.log(taus), np.full(12, 0.05)])
    rows = responses(np.tile(50 * np.eye(3)[gas], (40, 1)), 1)
    return solver.solve([Pattern(response=row, rise=rise) for row in rows])


def share_named(results, name):
    return np.mean([[each.name for each in result.analytes] == [name] for result in results])


def test_a_look_alike_is_a_candidate_and_a_distinct_gas_has_none(solver):
    results = [result for result in read(solver, 0) if result.candidates]
    assert len(results) > 25
    for result in results:
        assert result.status == "identified"
        assert result.candidates[0].analytes == result.analytes
        assert {f.name for each in result.candidates for f in each.analytes} >= {"gas0", "gas1"}
        assert sum(f.concentration for f in result.candidates[1].analytes) == pytest.approx(50, 0.3)
    assert not any(result.candidates for result in read(solver, 2))


@pytest.mark.parametrize("gas", [0, 1])
def test_the_rise_tells_them_apart(solver, gas):
    assert share_named(read(solver, gas), f"gas{gas}") < 0.8
    assert share_named(read(solver, gas, TAUS[gas]), f"gas{gas}") > 0.85


def test_a_gradual_arrival_is_no_evidence_and_no_rise_overrules_a_clear_pattern(solver):
    gradual = share_named(read(solver, 0, 10 * TAUS[0]), "gas0")
    assert gradual == pytest.approx(share_named(read(solver, 0), "gas0"), abs=0.05)
    assert share_named(read(solver, 2, TAUS[0] / 2), "gas2") == 1


def test_the_misfit_grows_as_the_gains_part(solver):
    rows = responses(np.tile([0, 0, 50], (40, 1)), 1)
    fresh, aged = (
        np.median([r.misfit or np.inf for r in solver.solve([Pattern(response=x) for x in each])])
        for each in (rows, rows * np.tile([0.75, 1.25], 6))
    )
    assert fresh < 1 < aged
