"""Reading a gas that changes before the sensors settle, from their levels and their slopes."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from enose_daemon.calibration.discriminant.features import compressed, standardised
from enose_daemon.calibration.discriminant.fit import assemble
from enose_daemon.calibration.discriminant.regression import (
    MOST_KERNELS,
    kernel_regression,
    log_amounts,
)
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.discriminant import Affine, Blend, Chain, DiscriminantEngine, Join, Scale
from enose_daemon.types.examples import Examples

# Shares of a usual exposure's length, since the gas last changed.
EARLY = 0.2
SETTLED = 0.5
EARLY_WEIGHT = 3
RECOVERED_ROWS = 150
SLOPE_KNEE = 4.0
CHANGE_KNEE = 0.1
# Another run's exposures may be fainter by this share, and each channel's gain differs by so much.
FAINTEST, GAIN_SPREAD = 0.2, 0.4
OLDER_SLOPE = 0.8  # each weighs so much of the next, since it says less of the present air
# The sensors will drift further than they did on the bench. In variance:
TREND_GROWTH = 10.0
MOST_GAPS = 0.25


def fit_tracking(examples: Examples) -> DiscriminantEngine:
    """The examples are in time order."""
    progress = _progress(examples.amounts)
    rows = _spread(np.where(progress < EARLY, EARLY_WEIGHT, 1), MOST_KERNELS)
    settled = progress[rows] >= SETTLED
    training = Training.of(_with_recovery(examples[rows], settled), history=True)
    trusted = np.isnan(examples.responses).mean(axis=0) <= MOST_GAPS
    trusted |= ~trusted.any()
    features = _features(training, np.flatnonzero(settled), trusted)
    points, amounts = apply(features, training.inputs), training.examples.amounts
    regressor = features + kernel_regression(points, log_amounts(amounts))
    if len(training.classes) < 3 or not come_singly(examples.amounts):
        classifier = features + kernel_regression(points, np.where(amounts > 0, 1.0, -1.0))
        return assemble(training, classifier, None, regressor, novelty=features)
    each = np.eye(len(training.classes))
    kernel = features + kernel_regression(points, 2 * each[training.labels] - 1)
    total = Affine(weights=np.vstack([each, each]), offset=np.zeros(len(each)))
    classifier = Join(chains=(kernel, _log_odds(training, trusted))), total
    return assemble(training, classifier, training.classes, regressor, novelty=features)


def amount_terms(amounts: Floats, tops: Floats) -> Floats:
    """Columns of which a bending, interacting channel's level is roughly a weighted sum."""
    shares = amounts / np.where(tops > 0, tops, 1)
    roots = np.sqrt(shares)
    return np.column_stack([np.ones(len(amounts)), shares, roots, roots.sum(axis=1) ** 2])


def come_singly(amounts: Floats) -> bool:
    """Whether each gas comes alone and from clean air, so that a response's size says little."""
    counts = (amounts[np.r_[True, np.diff(amounts, axis=0).any(axis=1)]] > 0).sum(axis=1)
    return bool(counts.max() == 1 and (counts[1:] * counts[:-1]).mean() < 0.1)


def _progress(amounts: Floats) -> Floats:
    """The rows since the gas last changed, over the usual number from one change to the next."""
    starts = np.flatnonzero(np.r_[True, np.diff(amounts, axis=0).any(axis=1)])
    lengths = np.diff(starts, append=len(amounts))
    # A mixture's gases arrive at slightly different times; weighing by length ignores those gaps.
    gassy = lengths[amounts[starts].any(axis=1)]
    usual = np.median(np.repeat(gassy, gassy))
    return (np.arange(len(amounts)) - np.repeat(starts, lengths) + 0.5) / usual


def _spread(weights: Ints, most: int) -> Ints:
    if len(weights) <= most:
        return np.arange(len(weights))
    total = np.cumsum(weights)
    return np.unique(np.searchsorted(total, np.linspace(1, total[-1], most)))


def _with_recovery(examples: Examples, settled: Bools) -> Examples:
    """Add clean air that has lasted, which is rare on a busy bench and usual in the field.

    The rows are clean ones, shrunk to the baseline and a little past it.
    """
    clean = np.flatnonzero(settled & ~examples.amounts.any(axis=1))
    rng = np.random.default_rng(0)
    copied = rng.choice(clean, RECOVERED_ROWS) if len(clean) else np.zeros(1, dtype=np.int64)
    shares = rng.uniform(-0.5, 1, len(copied)) if len(clean) else np.zeros(1)
    grown = examples[np.r_[: len(examples), copied]]
    factors = np.r_[np.ones(len(examples)), shares][:, None]
    assert grown.histories is not None
    return replace(
        grown,
        responses=grown.responses * factors,
        histories=grown.histories * factors[:, None],
        amounts=grown.amounts * (np.arange(len(grown)) < len(examples))[:, None],
    )


def _features(training: Training, settled: Ints, trusted: Bools) -> Chain:
    """Slopes, and levels less their trend, at equal weight. Steady channels count the most."""
    inputs, frames = training.inputs, np.eye(training.frames)
    level = standardised((Blend(weights=frames[-1:]),), inputs)
    trend, noise = _trend(
        apply(level, inputs)[settled], training.examples.amounts[settled], settled
    )
    weights = trusted / np.sqrt(noise + trend**2)
    trend, noise = trend * weights, noise * weights**2
    kept = 1 / np.sqrt(1 + TREND_GROWTH * (trend @ trend) / noise.mean())
    shrink = np.eye(len(trend)) - (1 - kept) * np.outer(trend, trend) / (trend @ trend or 1)
    level += (Affine(weights=weights[:, None] * shrink, offset=np.zeros(len(trend))),)

    slope: Chain = (Blend(weights=np.diff(frames, axis=0)),)
    slope += compressed(apply(slope, inputs), SLOPE_KNEE)
    scale = np.outer(OLDER_SLOPE ** np.arange(len(frames) - 1), 1 / weights.clip(1e-12)).ravel()
    slope += (Scale(centre=np.zeros_like(scale), scale=scale),)
    return (Join(chains=tuple(_of_unit_variance(chain, inputs) for chain in (slope, level))),)


def _log_odds(training: Training, trusted: Bools) -> Chain:
    """Each class's, from which way the channels have moved.

    A faint exposure is near clean air for the kernel, but moves the channels as a strong one does.
    So this also learns from fainter copies of the rows, in which each channel's gain differs.
    """
    rng, frames, count = np.random.default_rng(0), np.eye(training.frames), len(training.inputs)
    rows = training.inputs.reshape(count, training.frames, -1)
    gains = FAINTEST ** rng.random((count, 1, 1)) * rng.lognormal(0, GAIN_SPREAD, rows[:, :1].shape)
    inputs = np.concatenate([training.inputs, (gains * rows).reshape(count, -1)])
    changes: Chain = (Blend(weights=frames[-3:].mean(axis=0) - frames[:-3]),)
    changes += compressed(apply(changes, training.inputs), CHANGE_KNEE)
    used = np.tile(trusted, training.frames - 3)
    fit = LogisticRegression(C=0.3, max_iter=1000)
    fit.fit(apply(changes, inputs) * used, np.tile(training.labels, 2))
    return (*changes, Affine(weights=(fit.coef_ * used).T, offset=fit.intercept_))


def _trend(levels: Floats, amounts: Floats, times: Ints) -> tuple[Floats, Floats]:
    """Each channel's drift over one standard deviation of time, and its remaining variance."""
    if len(levels) < 4 * (amounts.shape[1] + 2):
        return np.zeros(levels.shape[1]), np.ones(levels.shape[1])
    clock = (times - times.mean()) / times.std()
    terms = np.column_stack([clock, amount_terms(amounts, amounts.max(axis=0))])
    fit = np.linalg.lstsq(terms, levels)[0]
    noise = (levels - terms @ fit).var(axis=0)
    return fit[0], np.where(levels.any(axis=0), noise + 1e-3, 1)


def _of_unit_variance(chain: Chain, inputs: Floats) -> Chain:
    variances = apply(chain, inputs).var(axis=0)
    scale = np.full_like(variances, np.sqrt(variances.sum()) or 1)
    return (*chain, Scale(centre=np.zeros_like(scale), scale=scale))
