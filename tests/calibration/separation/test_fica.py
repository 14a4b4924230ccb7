import numpy as np
import pytest
from scipy.linalg import hadamard

from enose_daemon.calibration.separation.fica import Fica, fingerprint_transform
from enose_daemon.calibration.separation.known import KnownGas
from enose_daemon.calibration.separation.matching import best_match
from enose_daemon.calibration.separation.preprocessing import compress, normalise
from enose_daemon.types.analyte import Analyte
from tests.calibration.separation.mixing import paired


def test_the_transform_gives_a_signal_for_each_copy_type_after_type():
    repeat, copy, kind = np.indices((3, 2, 2))
    signals = fingerprint_transform(100 * copy + 10 * kind + repeat, repeats=3)
    assert signals.tolist() == [[0, 1, 2, 10, 11, 12], [100, 101, 102, 110, 111, 112]]


@pytest.mark.parametrize("normalisation", ["none", "vector", "dimension"])
def test_four_mixtures_give_three_independent_gases_and_leave_out_drift(normalisation):
    rng = np.random.default_rng(0)
    truth = np.repeat(0.5 + 0.4 * hadamard(4)[1:], 10, axis=1)
    shares = [[0.6, 0.3, 0.1], [0.1, 0.6, 0.3], [0.3, 0.1, 0.6], [0.3, 0.3, 0.4]]
    drift = np.outer(np.tile(np.linspace(-1, 1, 15), 4), np.repeat([0.02, 0.05, 0.01, 0.04], 10))
    responses = np.repeat(shares, 15, axis=0) @ truth + drift + 0.02 * rng.normal(size=(60, 40))
    fica = Fica([f"type {channel // 10}" for channel in range(40)], 15, normalisation)
    assert paired(fica.fingerprints(responses, 3), truth)[0].min() > 0.9


@pytest.mark.parametrize(
    ("baseline", "compression", "expected"),
    [
        ("differential", "steady", [4, -50]),
        ("fractional", "steady", [0.4, -0.5]),
        ("relative", "steady", [1.4, 0.5]),
        ("differential", "integral", [2, -25]),
    ],
)
def test_baselines_and_compressions(baseline, compression, expected):
    curve = np.array([[10, 100, np.nan], [14, 50, 1], [12, np.nan, 1]])
    np.testing.assert_allclose(compress(curve, baseline, compression), [*expected, np.nan])


def test_normalisations():
    array = np.random.default_rng(0).uniform(1, 9, (6, 2, 4))
    np.testing.assert_allclose(np.linalg.norm(normalise(array, "vector")[0], axis=2), 1)
    np.testing.assert_allclose(normalise(array, "sensor")[0].std(axis=0), 1)
    np.testing.assert_allclose(normalise(array, "dimension")[0].std(axis=2), 1)


def test_neighbours_find_a_gas_whose_mean_misleads():
    source = np.array([1.0, 2, 3, 4])
    changing = KnownGas(Analyte(name="a"), np.ones(3), np.array([source, source, -9 * source]))
    steady = KnownGas(Analyte(name="b"), np.ones(3), np.array([[1.0, 3, 2, 4]] * 3))
    assert best_match(source, [changing, steady], "knn").nearest == "a"
    by_mean = best_match(source, [changing, steady], "correlation")
    assert (by_mean.nearest, by_mean.correlation) == ("b", pytest.approx(0.8))
