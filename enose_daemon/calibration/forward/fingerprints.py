"""One Gauss-Newton step on every channel's response curves."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.hidden import Hidden
from enose_daemon.inference.forward.curves import BEND_LIMITS, bend_effect
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine

_BEND_SPREAD = 0.4


@dataclass(frozen=True)
class Belief:
    """A normal prior, analytes x channels."""

    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class CurveStep:
    engine: ForwardEngine
    bend_prior: Belief  # what the channels and gases have in common, for the next step
    leverage: Floats  # rows x channels: how much of each response the curves absorb


def step_curves(
    engine: ForwardEngine, rows: Exposures, hidden: Hidden, fingerprints: Belief, bends: Belief
) -> CurveStep:
    count = len(engine.tops)
    effect = bend_effect(engine.curve, rows.levels[..., None], engine.bends[rows.gases])
    heights = rows.heights(engine) * _detrended(rows, hidden.gains, effect.mean(axis=2))[..., None]
    parts = heights * engine.fingerprints[rows.gases]
    misfit = rows.responses - parts.sum(axis=1) - hidden.background
    slots = rows.membership.mT
    design = np.concatenate([slots @ heights, slots @ (parts * effect)], axis=1)
    design = np.ascontiguousarray(design.T)  # channels x unknowns x rows
    weighted = design * (hidden.trust / hidden.variance).T[:, None]
    current = np.vstack([engine.fingerprints, engine.bends]).T
    prior = 1 / np.vstack([fingerprints.variance, bends.variance]).T
    pull = prior * (np.vstack([fingerprints.mean, bends.mean]).T - current)
    normal = (weighted @ design.mT) * (1 + 1e-9 * np.eye(2 * count))
    covariance = np.linalg.inv(normal + prior[..., None] * np.eye(2 * count))
    step = (covariance @ (weighted @ misfit.T[..., None] + pull[..., None]))[..., 0].T
    variances = covariance.diagonal(0, 1, 2).T
    wanted = engine.bends + step[count:]
    bent = wanted.clip(engine.bends - 0.3, engine.bends + 0.3).clip(*BEND_LIMITS[engine.curve])
    # Where a bend was held back, its fingerprint moves to the best value for the bend taken.
    coupling = covariance.diagonal(count, 1, 2).T / variances[count:]
    fitted = engine.fingerprints + step[:count] + coupling * (bent - wanted)
    errors = np.sqrt(np.maximum(variances[:count] - coupling**2 * variances[count:] / 2, 0))
    return CurveStep(
        engine.model_copy(update={"fingerprints": fitted, "bends": bent, "errors": errors}),
        _pooled(wanted, variances[count:], bends, BEND_LIMITS[engine.curve]),
        ((covariance @ design) * weighted).sum(axis=1).T,
    )


def vague_bends(engine: ForwardEngine) -> Belief:
    return Belief(engine.bends, np.full_like(engine.bends, _BEND_SPREAD**2))


def _detrended(rows: Exposures, gains: Floats, effect: Floats) -> Floats:
    """Gains less their mean and their trend with the amount, which belong to the curves."""

    def mean(values: Floats) -> Floats:
        return (rows.by_analyte(values) / np.maximum(rows.by_analyte(rows.used), 1))[rows.gases]

    gains = gains / np.maximum(mean(gains), 0.05)
    effect = effect - mean(effect)
    trend = mean(effect * (gains - 1)) / (mean(effect**2) + 0.01)
    return gains * np.exp(-trend * effect)


def _pooled(bends: Floats, variances: Floats, prior: Belief, limits: tuple[float, float]) -> Belief:
    """Empirical Bayes: a bend is a part for its gas, a part for its channel, and its own."""
    learned = np.clip(1 - variances / prior.variance, 1e-6, 1)
    measured = prior.mean + (bends - prior.mean) / learned
    weights = learned / prior.variance
    mean = np.full_like(bends, (weights * measured).sum() / (weights.sum() + _BEND_SPREAD**-2))
    for axis in (1, 0):
        weight = weights.sum(axis=axis, keepdims=True)
        offset = (weights * (measured - mean)).sum(axis=axis, keepdims=True) / weight
        between = max(((weight**2 * offset**2).sum() - weight.sum()) / (weight**2).sum(), 1e-4)
        mean = mean + offset * between / (between + 1 / weight)
    own = ((learned * (measured - mean)) ** 2).sum() + 2 * 0.1**2
    variance = np.clip(own / (learned.sum() + 2), 0.01**2, _BEND_SPREAD**2)
    return Belief(mean.clip(*limits), np.full_like(bends, variance))
