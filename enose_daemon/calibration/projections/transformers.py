"""Supervised linear projections that scikit-learn lacks, as transformers for its pipelines.

Each works in the span of the training rows, so its cost is linear in the number of features.
"""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.validation import check_is_fitted, validate_data

from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import Affine, Chain

NEGLIGIBLE = 1e-13  # of the largest variance
ROBUST_ROUNDS = 4
ROBUST_REACH = 3.0  # times the median squared distance from a class, a row has half its weight


class _Projection(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Once fitted, `transform` is `(X - mean_) @ components_.T`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:  # noqa: N803 - scikit-learn's name
        rows, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        if labels.dtype.kind == "f" and (labels % 1).any():
            raise ValueError("y must be class labels, not continuous values")
        membership = (labels[:, None] == np.unique(labels)).astype(float)
        self.mean_ = rows.mean(axis=0)
        axes = _principal_axes(rows - self.mean_)
        if axes.size:
            axes = axes @ self._directions((rows - self.mean_) @ axes, membership)
        else:  # all rows are the same
            axes = np.zeros((len(self.mean_), 1))
        largest = axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])]
        self.components_ = (axes * np.where(largest < 0, -1, 1)).T
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: ArrayLike) -> Floats:  # noqa: N803
        check_is_fitted(self)
        return (validate_data(self, X, reset=False) - self.mean_) @ self.components_.T

    def as_steps(self) -> Chain:
        return (Affine(weights=self.components_.T, offset=-self.components_ @ self.mean_),)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _directions(self, scores: Floats, membership: Floats) -> Floats:
        """Columns to project on. `scores` are the rows on their principal axes."""
        raise NotImplementedError


class SupervisedPCA(_Projection):
    """Barshan's supervised PCA: the leading eigenvectors of X'KX, where K is 1 within a class.

    There is at most one component fewer than there are classes, which is also the default.
    """

    def __init__(self, n_components: int | None = None) -> None:
        self.n_components = n_components

    def _directions(self, scores: Floats, membership: Floats) -> Floats:
        return _class_axes(scores, membership)[:, : self.n_components]


class LeastSquaresPCA(_Projection):
    """LSR-PCA: the leading solutions of X'KXu = kX'Xu, where K is 1 within a class.

    With more features than rows X'X is singular, so `shrinkage` times its mean non-zero eigenvalue
    is added to its diagonal. There is at most one component fewer than there are classes.
    """

    def __init__(self, n_components: int | None = None, shrinkage: float = 1e-4) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def _directions(self, scores: Floats, membership: Floats) -> Floats:
        variances = scores.var(axis=0)
        spread = np.sqrt(variances + self.shrinkage * variances.mean())
        return _class_axes(scores / spread, membership)[:, : self.n_components] / spread[:, None]


class ShrinkageLDA(_Projection):
    """LDA with `shrinkage` times the mean variance within classes added to their scatter.

    Unlike scikit-learn's, it forms no matrix of features by features, and with `robust` it gives
    less weight to rows far from their class, such as mislabelled ones.
    """

    def __init__(
        self, n_components: int | None = None, shrinkage: float = 1e-3, robust: bool = False
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.robust = robust

    def _directions(self, scores: Floats, membership: Floats) -> Floats:
        least = NEGLIGIBLE * scores.var(axis=0).max()
        sizes = membership @ membership.sum(axis=0)[:, None]
        weights = np.ones((len(scores), 1))
        for _ in range(ROBUST_ROUNDS if self.robust else 1):
            shares = membership * weights / (membership * weights).sum(axis=0)
            centres = membership @ (shares.T @ scores)
            residuals = scores - centres
            variances, axes = np.linalg.eigh((weights * residuals).T @ residuals / weights.sum())
            axes /= np.sqrt(np.maximum(variances, 0) + self.shrinkage * variances.mean() + least)
            between = (centres - centres.mean(axis=0)) @ axes / np.sqrt(sizes)
            axes = axes @ _class_axes(between, membership)[:, : self.n_components]
            squared = ((residuals @ axes) ** 2).sum(axis=1, keepdims=True)
            weights = 1 / (1 + squared / (ROBUST_REACH * np.median(squared) + NEGLIGIBLE))
        return axes


class ClassPLS(_Projection):
    """scikit-learn's PLS against class membership, as a transformer that takes class labels."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def _directions(self, scores: Floats, membership: Floats) -> Floats:
        count = min(self.n_components, scores.shape[1])
        # NIPALS wanders where two components explain the same, and then either will do.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            pls = PLSRegression(count, scale=False).fit(scores, membership)
        return pls.x_rotations_


def _principal_axes(centred: Floats) -> Floats:
    """Features x rank, from whichever of the two scatter matrices is the smaller."""
    wide = centred.shape[1] > len(centred)
    variances, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1]
    return centred.T @ (axes[:, kept] / np.sqrt(variances[kept])) if wide else axes[:, kept]


def _class_axes(scores: Floats, membership: Floats) -> Floats:
    """The eigenvectors of X'KX, as K is `membership` times its transpose."""
    axes = np.linalg.svd(membership.T @ scores, full_matrices=False)[2]
    return axes[: max(membership.shape[1] - 1, 1)].T
