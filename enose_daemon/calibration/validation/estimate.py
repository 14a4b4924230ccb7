"""The accuracy to expect on new data, from held-out examples that also chose the method."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.stats import beta

from enose_daemon.types.data import Bools, Floats, Ints

COVERAGE = 0.9
RESAMPLES = 200
# Each held-out row also trained the other folds, and no fold's model is the final one.
WORTH_OF_A_ROW = 0.75


def selection_bias(
    right: Mapping[str, Bools], groups: Ints, choose: Callable[[Ints], str]
) -> float:
    """How much of the winner's accuracy it owes to having been chosen on the same rows.

    `choose` names the winner on some of the rows. The choice is made again on each bootstrap sample
    of the groups, and judged on the groups left out.
    """
    _, group = np.unique(groups, return_inverse=True)
    count, rows = group.max() + 1, np.arange(len(group))
    winner, rng, losses = right[choose(rows)], np.random.default_rng(0), []
    for _ in range(RESAMPLES if len(right) > 1 else 0):
        drawn = np.bincount(rng.integers(count, size=count), minlength=count)[group]
        if (left := drawn == 0).any():
            losses.append(winner[left].mean() - right[choose(rows.repeat(drawn))][left].mean())
    return max(float(np.mean(losses)), 0.0) if losses else 0.0


def accuracy_interval(accuracy: float, right: Bools, groups: Ints) -> tuple[float, float]:
    """Jeffreys' interval, in which the rows of a group count for less as far as they agree."""
    _, group = np.unique(groups, return_inverse=True)
    errors: Floats = right - right.mean()
    count, between = group.max() + 1, np.sum(np.bincount(group, errors) ** 2)
    inflation = between * count / max(count - 1, 1) / np.sum(errors**2) if errors.any() else 1.0
    # With no mistake to show how alike a group's rows are, take the middle way.
    size = len(right) / max(inflation, 1.0) if errors.any() else np.sqrt(len(right) * count)
    size *= WORTH_OF_A_ROW
    tails = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
    low, high = beta.ppf(tails, accuracy * size + 0.5, (1 - accuracy) * size + 0.5)
    return min(float(low), accuracy), max(float(high), accuracy)
