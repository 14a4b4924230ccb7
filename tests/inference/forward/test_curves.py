import numpy as np
import pytest

from enose_daemon.inference.forward.curves import (
    BEND_LIMITS,
    _heights,
    bend_effect,
    crowding,
    expected_response,
    height_and_slope,
)
from enose_daemon.inference.kinetics import mean_rise
from tests.inference.forward.bench import bench

LEVELS = np.linspace(-4, 3, 30)[:, None]


@pytest.mark.parametrize("curve", BEND_LIMITS)
def test_every_curve_rises_through_one_at_the_top(curve):
    bends = np.linspace(*BEND_LIMITS[curve], 7)
    assert (np.diff(height_and_slope(curve, LEVELS, bends)[0], axis=0) > 0).all()
    assert height_and_slope(curve, np.zeros(1), bends)[0] == pytest.approx(1)


@pytest.mark.parametrize("curve", BEND_LIMITS)
def test_derivatives_match_differences(curve):
    bends, step = np.linspace(*BEND_LIMITS[curve], 7), 1e-8
    heights, slopes = height_and_slope(curve, LEVELS, bends)
    by_level = np.log(height_and_slope(curve, LEVELS + step, bends)[0] / heights) / step
    by_bend = np.log(height_and_slope(curve, LEVELS, bends + step)[0] / heights) / step
    assert np.allclose(by_level, slopes, atol=1e-4)
    assert np.allclose(by_bend, bend_effect(curve, LEVELS, bends), atol=1e-4)


@pytest.mark.parametrize("curve", ["saturating", "power"])
def test_two_parts_of_one_gas_compete_into_the_whole(curve):
    bends = np.array([0.1, 0.6])
    parts, slopes = height_and_slope(curve, np.log([[0.2], [0.5]]), bends)
    mixed = (parts * np.exp(crowding(curve, parts, slopes))).sum(axis=0)
    assert mixed == pytest.approx(height_and_slope(curve, np.log([0.7]), bends)[0])


@pytest.mark.parametrize(("elapsed", "window"), [(10, 0), (10, 6), (10, 10), (5, 20), (900, 60)])
def test_mean_rise_is_the_mean_over_the_window(elapsed, window):
    times = np.linspace(elapsed - window, elapsed, 20001).clip(0)
    expected = (1 - np.exp(-times / 15)).mean()
    assert mean_rise(np.array([15.0]), elapsed, window) == pytest.approx(expected, rel=1e-3)


def expected_noise(engine, amounts):
    """The standard deviation of each channel about `expected_response`, from every cause."""
    shared = engine.gain_spread[:, None] * engine.fingerprints
    of_gases = _heights(engine, amounts) ** 2 * (engine.scatter**2 + shared**2)
    of_air = engine.floor**2 + (engine.ambient**2).sum(axis=0)
    swayed = expected_response(engine, amounts) ** 2 * (engine.sways**2).sum(axis=0)
    return np.sqrt(of_gases.sum(axis=-2) + swayed + of_air)


def test_expected_response_and_noise_describe_the_array():
    rig = bench()
    amounts = np.vstack([rig.mixtures(50, 1), rig.mixtures(50, 2), rig.mixtures(5, 0)])
    known = amounts[:, : len(rig.analytes)]
    misfit = rig.responses(amounts) - expected_response(rig.engine, known)
    assert 0.7 < (misfit / expected_noise(rig.engine, known)).std() < 1.2
