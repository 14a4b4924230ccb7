"""Several classifiers' scores, added with the weights that they earn on held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import clone

from enose_daemon.calibration.discriminant.export import export
from enose_daemon.calibration.projections.classifiers import StepClassifier
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import Affine, Chain, Join, Scale

FOLDS = 5
ENOUGH_HELD_OUT = 250
# Spreads the weight over members that do equally well, so that none is relied on alone.
WEIGHT_PENALTY = 3.0
SCATTER_SHARE = 0.2  # what a class's usual scatter counts for, where a full score counts for 1
LEAST_SCATTER = 0.1  # of that over all classes


class Committee(StepClassifier):
    """A copy of `member` for each view. With a few examples of each class, weighing the copies
    beats picking the best of them."""

    def __init__(self, views: Sequence[Chain], member: Any) -> None:
        self.views = views
        self.member = member

    def novelty_steps(self) -> Chain:
        """A new odour gets scores unlike those of any known one, or lies far off in a view."""
        return (Join(chains=(self.chain_, *self.scaled_views_)),)

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        weights = self._weigh(rows, numbers)
        self.weights_ = weights / weights.sum()
        voting = [pair for pair in zip(self.views, self.weights_, strict=True) if pair[1]]
        self.scaled_views_ = [
            _scaled(view, rows, numbers, SCATTER_SHARE * weight) for view, weight in voting
        ]
        count = numbers.max() + 1
        total = np.vstack([weight * np.eye(count) for _, weight in voting])
        chains = tuple(self._fitted(view, rows, numbers) for view, _ in voting)
        return Join(chains=chains), Affine(weights=total, offset=np.zeros(count))

    def _fitted(self, view: Chain, rows: Floats, numbers: Ints) -> Chain:
        return view + export(clone(self.member).fit(apply(view, rows), numbers))

    def _weigh(self, rows: Floats, numbers: Ints) -> Floats:
        fold = np.argsort(np.argsort(numbers, kind="stable")) % FOLDS
        fold[np.bincount(numbers)[numbers] == 1] = -1  # a class's only row stays in training
        scores, truth = [], []
        for held in (fold == number for number in np.unique(fold[fold >= 0])):
            chains = (self._fitted(view, rows[~held], numbers[~held]) for view in self.views)
            scores.append(np.stack([apply(chain, rows[held]) for chain in chains], axis=-1))
            truth += list(numbers[held])
            if len(truth) >= ENOUGH_HELD_OUT:
                break
        weights = likeliest_weights(np.concatenate(scores), np.array(truth)) if scores else None
        return weights if weights is not None and weights.any() else np.ones(len(self.views))


def _scaled(view: Chain, rows: Floats, numbers: Ints, size: float) -> Chain:
    """The view, with each column's scatter within classes alike, and `size` in all."""
    seen = apply(view, rows)
    means = np.array([seen[numbers == n].mean(axis=0) for n in np.unique(numbers)])
    scatter = np.hypot((seen - means[numbers]).std(axis=0), LEAST_SCATTER * seen.std(axis=0))
    scale = np.where(scatter > 1e-9, scatter, 1) * np.sqrt(len(scatter)) / size
    return (*view, Scale(centre=seen.mean(axis=0), scale=scale))


def likeliest_weights(scores: Floats, truth: Ints) -> Floats:
    """Non-negative weights of a softmax over `scores`, which are rows x classes x members."""
    spread = scores.std(axis=1).mean(axis=0)
    spread[spread == 0] = 1
    scores, right = scores / spread, np.eye(scores.shape[1])[truth]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(scores @ weights, axis=1)
        slope = np.einsum("rc,rcm->m", np.exp(logs) - right, scores) + WEIGHT_PENALTY * weights
        return -(logs * right).sum() + WEIGHT_PENALTY * weights @ weights / 2, slope

    start = np.full(len(spread), 0.1)
    return minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x / spread
