"""Classifiers for projected features that set their own parameters, and export as steps."""

from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import NearestNeighbors

from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import Affine, Chain, KernelSum, Neighbours

MOST_KERNELS = 1500
KERNEL_REACH = 4.0  # times the usual squared distance to the nearest row of another class
KERNEL_RIDGE = 0.03


class StepClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that is, once fitted, a chain of steps ending in a score for each class."""

    def fit(self, rows: Floats, labels: Ints) -> Self:
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        self.chain_ = self._learn(rows, numbers)
        return self

    def predict(self, rows: Floats) -> Ints:
        return self.classes_[apply(self.chain_, rows).argmax(axis=1)]

    def as_steps(self) -> Chain:
        return self.chain_

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        raise NotImplementedError


class TunedNeighbours(StepClassifier):
    """kNN, with the k that names most of the training rows when each is left out."""

    def __init__(self, most: int = 9) -> None:
        self.most = most

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        search = NearestNeighbors(n_neighbors=min(self.most, len(rows) - 1)).fit(rows)
        votes = np.eye(numbers.max() + 1)[numbers]
        winners = votes[search.kneighbors(return_distance=False)].cumsum(axis=1).argmax(axis=2)
        right = (winners == numbers[:, None]).sum(axis=0)
        return (Neighbours(points=rows, values=votes, count=int(right.argmax()) + 1),)


class NearestMedian(StepClassifier):
    """The class whose median is nearest."""

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        centres = np.array([np.median(rows[numbers == n], axis=0) for n in np.unique(numbers)])
        return (Affine(weights=centres.T, offset=-(centres**2).sum(axis=1) / 2),)


class KernelScores(StepClassifier):
    """Kernel ridge regression on class membership, as wide as the classes are apart."""

    def _learn(self, rows: Floats, numbers: Ints) -> Chain:
        membership = np.eye(numbers.max() + 1)[numbers]
        kept = np.sort(np.random.default_rng(0).permutation(len(rows))[:MOST_KERNELS])
        rows, numbers, membership = rows[kept], numbers[kept], membership[kept]
        squared = cdist(rows, rows, "sqeuclidean")
        apart = np.where(numbers[:, None] == numbers, np.inf, squared).min(axis=1)
        gamma = 1 / (KERNEL_REACH * float(np.median(apart)) or 1)
        kernel = np.exp(-gamma * squared) + KERNEL_RIDGE * np.eye(len(rows))
        weights = np.linalg.solve(kernel, membership - membership.mean(axis=0))
        return (KernelSum(points=rows, weights=weights, gamma=gamma),)
