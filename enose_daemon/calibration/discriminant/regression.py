"""Regressors with an output for each analyte, each fitted to the rows where it has a target."""

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV

from enose_daemon.calibration.discriminant.features import compressed, powered
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.inference.discriminant.steps import apply, kernel
from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import Affine, Chain, Join, KernelSum, Select

MOST_KERNELS = 1500
# So wide a kernel is nearly the distance itself: it has no length to tune, and extrapolates gently.
GAMMA = 0.2
KERNEL_RIDGE = 0.01
RIDGES = np.logspace(0, 3, 7)


def amount_regressor(training: Training) -> Chain:
    """The mean of a linear and a kernel regressor, whose errors on an aged array differ."""
    examples, inputs = training.examples, training.inputs
    count = len(examples.analytes)
    if all(analyte.unit is None for analyte in examples.analytes):
        return (Select(columns=np.zeros(count, dtype=np.int64)),)
    targets, kept = log_amounts(examples.amounts), training.sample(MOST_KERNELS)
    power, compress = powered(inputs), compressed(inputs, knee=1)
    linear = power + _ridge_regression(apply(power, inputs), targets)
    curved = compress + kernel_regression(apply(compress, inputs[kept]), targets[kept])
    mean = Affine(weights=np.tile(np.eye(count) / 2, (2, 1)), offset=np.zeros(count))
    return Join(chains=(linear, curved)), mean


def log_amounts(amounts: Floats) -> Floats:
    """NaN where an analyte is absent."""
    return np.log(np.where(amounts > 0, amounts, np.nan))


def kernel_regression(points: Floats, targets: Floats) -> Chain:
    gamma = GAMMA / (float(np.sqrt(points.var(axis=0).sum())) or 1)
    gram = kernel(points, points, gamma, power=1)
    weights, means = np.zeros(targets.shape), np.zeros(targets.shape[1])
    known = ~np.isnan(targets)
    for rows in np.unique(known[:, known.any(axis=0)], axis=1).T:
        columns = (known == rows[:, None]).all(axis=0)
        wanted = targets[np.ix_(rows, columns)]
        means[columns] = wanted.mean(axis=0)
        model = KernelRidge(alpha=KERNEL_RIDGE, kernel="precomputed")
        model.fit(gram[np.ix_(rows, rows)], wanted - means[columns])
        weights[np.ix_(rows, columns)] = model.dual_coef_
    return (
        KernelSum(points=points, weights=weights, gamma=gamma, power=1),
        Affine(weights=np.eye(len(means)), offset=means),
    )


def _ridge_regression(rows: Floats, targets: Floats) -> Chain:
    weights, offset = np.zeros((rows.shape[1], targets.shape[1])), np.zeros(targets.shape[1])
    for column, target in enumerate(targets.T):
        known = ~np.isnan(target)
        if known.sum() == 1:
            offset[column] = target[known][0]
        elif known.any():
            model = RidgeCV(RIDGES).fit(rows[known], target[known])
            weights[:, column], offset[column] = model.coef_, model.intercept_
    return (Affine(weights=weights, offset=offset),)
