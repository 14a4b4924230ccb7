"""Several classifiers' scores, added with the weights that they earn on held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import clone

from enose_daemon.calibration.classifiers import StepClassifier
from enose_daemon.calibration.discriminant.export import export
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import Affine, Chain, Join, Scale

FOLDS = 5
ENOUGH_HELD_OUT = 250
# Spreads the weight over members that do equally well, so that none is relied on alone.
WEIGHT_PENALTY = 3.0
FEATURE_SHARE = 0.5  # of the scores, in the distance that makes an odour unknown


class Committee(StepClassifier):
    """With a few examples of each class, weighing the members beats picking the best of them."""

    def __init__(self, members: Sequence[Any]) -> None:
        self.members = members

    def novelty_steps(self) -> Chain:
        """A new odour gets scores unlike those of any known one, or has features far from all."""
        return (Join(chains=(self.chain_, *self.features_)),)

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        weights = self._weigh(rows, numbers)
        self.weights_ = weights / weights.sum()
        voting = np.flatnonzero(weights)
        chains = tuple(self._fitted(self.members[m], rows, numbers) for m in voting)
        self.features_ = [
            _scaled(chain[:-1], rows, FEATURE_SHARE * weight)
            for chain, weight in zip(chains, self.weights_[voting], strict=True)
        ]
        count = numbers.max() + 1
        total = np.kron(self.weights_[voting, None], np.eye(count))
        return Join(chains=chains), Affine(weights=total, offset=np.zeros(count))

    def _fitted(self, member: Any, rows: Floats, numbers: Ints) -> Chain:
        return export(clone(member).fit(rows, numbers))

    def _weigh(self, rows: Floats, numbers: Ints) -> Floats:
        fold = np.argsort(np.argsort(numbers, kind="stable")) % FOLDS
        fold[np.bincount(numbers)[numbers] == 1] = -1  # a class's only row stays in training
        scores, truth = [], []
        for held in (fold == number for number in np.unique(fold[fold >= 0])):
            chains = (self._fitted(member, rows[~held], numbers[~held]) for member in self.members)
            scores.append(np.stack([apply(chain, rows[held]) for chain in chains], axis=-1))
            truth += list(numbers[held])
            if len(truth) >= ENOUGH_HELD_OUT:
                break
        weights = likeliest_weights(np.concatenate(scores), np.array(truth)) if scores else None
        return weights if weights is not None and weights.any() else np.ones(len(self.members))


def _scaled(chain: Chain, rows: Floats, size: float) -> Chain:
    """The chain, with its outputs about `size` from their mean."""
    features = apply(chain, rows)
    spread = float(np.sqrt(features.var(axis=0).sum())) or 1
    return (*chain, Scale(centre=features.mean(0), scale=np.full(features.shape[1], spread / size)))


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
