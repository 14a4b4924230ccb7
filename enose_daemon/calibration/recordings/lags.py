"""How late and how fast the sensors answer a change of air."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.recordings.traces import Stretch
from enose_daemon.stream.kinetics import rise
from enose_daemon.stream.ring import HOP, WINDOW, mean_of
from enose_daemon.types.data import Floats

VISIBLE = 0.05  # the share of a step at which it has plainly begun
CURVE_BINS = 256
FITTED_BINS = 512
CLEAR_RISE = 50.0  # standard deviations
CARRYOVER_RANGE = (0.05, 0.5)
# Spread, in natural logarithms, of one gas's time constant about what channel and gas suggest.
PRIOR_SPREAD = 0.1


@dataclass(frozen=True)
class Step:
    """What the channels did after the air changed, in units of their noise."""

    elapsed: Floats
    change: Floats
    analytes: Floats  # 1 for those whose amount changed
    from_clean: bool
    to_clean: bool


@dataclass(frozen=True)
class Lag:
    dead_time: float  # of the best first-order fit
    time_constant: float
    carryover: float  # a generous bound on the share that recovers slowly
    visible_after: Floats  # seconds, for each analyte


def steps_of(stretches: Sequence[Stretch], noise: Floats) -> list[Step]:
    steps = []
    for before, after in pairwise(stretches):
        level = mean_of(
            before.values[-min(HOP if before.clean else WINDOW, len(before.times) // 4) :]
        )
        change = np.nan_to_num((after.values[:FITTED_BINS] - level) / noise, posinf=0, neginf=0)
        changed = (before.amounts != after.amounts).astype(float)
        steps.append(
            Step(
                after.times[:FITTED_BINS] - after.start, change, changed, before.clean, after.clean
            )
        )
    return steps


def lag_of(steps: Sequence[Step], period: float) -> Lag:
    grid = np.linspace(0, np.median([step.elapsed[-1] for step in steps]), CURVE_BINS)
    curves = np.array([_curve(step, grid) for step in steps])
    rising = np.array([step.from_clean for step in steps])
    typical = np.median(curves[rising] if rising.any() else curves, axis=0)
    dead_times = np.arange(-period, grid[-1] / 2, max(period / 2, grid[1] / 2))
    constants = np.geomspace(period / 2, 2 * grid[-1], 60)
    shapes = rise((grid - dead_times[:, None])[:, None, :], constants[:, None])
    fit = shapes @ typical / np.linalg.norm(shapes, axis=-1)
    dead, constant = np.unravel_index(fit.argmax(), fit.shape)
    changed = np.array([step.analytes for step in steps])
    alone = changed * (changed.sum(axis=1, keepdims=True) == 1) > 0
    visible = [_visible_after(curves[own] if own.sum() >= 3 else curves, grid) for own in alone.T]
    falling = curves[[step.to_clean for step in steps]]
    late = min(np.searchsorted(grid, dead_times[dead] + 4 * constants[constant]), CURVE_BINS // 2)
    left = 1 - np.median(falling[:, late]) if len(falling) else 1
    carryover = float(np.clip(3 * left, *CARRYOVER_RANGE))
    return Lag(float(dead_times[dead]), float(constants[constant]), carryover, np.array(visible))


def time_constants_of(steps: Sequence[Step], lag: Lag) -> Floats:
    """Analytes x channels. Where a response is faint, from its channel and its gas at large."""
    logs = np.log(lag.time_constant) + np.linspace(-2, 2, 65)
    shape = (len(steps[0].analytes), len(logs), steps[0].change.shape[1])
    evidence = np.zeros(shape)
    for step in (step for step in steps if step.from_clean):
        shapes = rise(step.elapsed - lag.dead_time, np.exp(logs)[:, None])
        explained = (shapes @ step.change) ** 2 / (shapes**2).sum(axis=1, keepdims=True).clip(
            1e-300
        )
        misfit = ((step.change**2).sum(axis=0) - explained.max(axis=0)) / len(step.change)
        # Drift makes neighbouring bins alike, so they count for less than their number.
        weight = 0.1 / np.maximum(misfit, 1) / step.analytes.sum() ** 4
        evidence += step.analytes[:, None, None] * (explained - explained.max(axis=0)) * weight
    wide = -0.5 * ((logs - logs.mean())[:, None] / 0.7) ** 2
    means, variances = _posterior(evidence + wide, logs)
    weights = 1 / (variances + PRIOR_SPREAD**2)
    by_gas, by_channel = np.zeros((shape[0], 1)), np.zeros(shape[2])
    for _ in range(10):
        by_channel = np.average(means - by_gas, axis=0, weights=weights)
        by_gas = np.average(means - by_channel, axis=1, weights=weights, keepdims=True)
    prior = -0.5 * ((logs[:, None] - (by_gas + by_channel)[:, None, :]) / PRIOR_SPREAD) ** 2
    return np.exp(_posterior(evidence + prior, logs)[0])


def rise_rate_margin_of(steps: Sequence[Step], lag: Lag, time_constants: Floats) -> float:
    """How far the quickest rises outrun the time constants, as saturating sensors' do."""
    ratios, sizes = [1.0], [np.inf]
    for step in (step for step in steps if step.from_clean):
        constants = time_constants[step.analytes > 0].mean(axis=0)
        expected = rise(step.elapsed[:, None] - lag.dead_time, constants)
        expected *= (step.change * expected).sum(axis=0) / (expected**2).sum(axis=0).clip(1e-300)
        early = step.elapsed - lag.dead_time < lag.time_constant / 2
        sizes.append((expected[early] ** 2).sum())
        ratios.append((step.change * expected)[early].sum() / max(sizes[-1], 1e-300))
    clear = np.array(ratios)[np.array(sizes) > CLEAR_RISE**2]
    return float(np.clip(np.quantile(clear, 0.95), 1, 4))


def _posterior(log_density: Floats, logs: Floats) -> tuple[Floats, Floats]:
    density = np.exp(log_density - log_density.max(axis=1, keepdims=True))
    density /= density.sum(axis=1, keepdims=True)
    mean = np.einsum("gtc,t->gc", density, logs)
    return mean, (np.einsum("gtc,t->gc", density, logs**2) - mean**2).clip(0)


def _curve(step: Step, grid: Floats) -> Floats:
    """The step's progress from 0 to 1, along the way that the array as a whole went."""
    inside = step.change[step.elapsed <= max(grid[-1], step.elapsed[0])]
    final = inside[-max(len(inside) // 8, 1) :].mean(axis=0)
    # One failing channel must not set the direction.
    direction = np.clip(final, *np.multiply.outer([-1, 1], np.quantile(np.abs(final), 0.75)))
    progress = step.change @ direction / max(final @ direction, 1e-300)
    return np.interp(grid, step.elapsed, progress)


def _visible_after(curves: Floats, grid: Floats) -> float:
    typical = np.median(curves, axis=0)
    half = int((typical > 0.5).argmax())
    early = np.flatnonzero(typical[:half] <= VISIBLE)
    return float(grid[early[-1]]) if len(early) else 0.0
