"""Fitted scikit-learn estimators as chains of plain steps, which run on NumPy alone."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectPercentile
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import (
    Affine,
    Chain,
    Join,
    Neighbours,
    Normalize,
    Scale,
    Select,
    Step,
)


class Fixed(TransformerMixin, BaseEstimator):
    """Steps that need no fitting, as a stage of a pipeline."""

    def __init__(self, chain: Sequence[Step]) -> None:
        self.chain = chain

    def fit(self, rows: Floats, _targets: object = None) -> "Fixed":
        self.n_features_in_ = rows.shape[1]
        return self

    def transform(self, rows: Floats) -> Floats:
        return apply(self.chain, rows)

    def as_steps(self) -> Sequence[Step]:
        return self.chain


def export(estimator: Any) -> Chain:
    """A classifier's chain ends in a score for each class.

    An estimator of our own says what it computes with an `as_steps()` method.
    """
    if isinstance(estimator, Pipeline):
        return _transform(estimator[:-1]) + export(estimator[-1])
    return _predict(estimator)


@singledispatch
def _transform(estimator: Any) -> Chain:
    return tuple(estimator.as_steps())


@_transform.register(Pipeline)
def _pipeline(pipeline: Any) -> Chain:
    return tuple(step for _, stage in pipeline.steps for step in _transform(stage))


@_transform.register(FeatureUnion)
def _union(union: Any) -> Chain:
    return (Join(chains=tuple(_transform(stage) for _, stage in union.transformer_list)),)


@_transform.register(StandardScaler)
def _scaler(scaler: Any) -> Chain:
    zeros = np.zeros(scaler.n_features_in_)
    centre = scaler.mean_ if scaler.with_mean else zeros
    return (Scale(centre=centre, scale=scaler.scale_ if scaler.with_std else zeros + 1),)


@_transform.register(Normalizer)
def _normalizer(_: Any) -> Chain:
    return (Normalize(),)


@_transform.register(SelectPercentile)
def _selection(selector: Any) -> Chain:
    return (Select(columns=selector.get_support(indices=True)),)


@_transform.register(PCA)
def _pca(pca: Any) -> Chain:
    spread = np.maximum(np.sqrt(pca.explained_variance_), np.finfo(float).eps) if pca.whiten else 1
    return _projection(pca, pca.components_.T / spread)


@_transform.register(PLSRegression)
def _pls(pls: Any) -> Chain:
    return _projection(pls, pls.x_rotations_ / pls._x_std[:, None])


@_transform.register(LinearDiscriminantAnalysis)
def _discriminants(lda: Any) -> Chain:
    return _projection(lda, lda.scalings_)


def _projection(estimator: Any, weights: Floats) -> Chain:
    offset = estimator.transform(np.zeros((1, len(weights))))[0]
    return (Affine(weights=weights[:, : len(offset)], offset=offset),)


@singledispatch
def _predict(estimator: Any) -> Chain:
    return _transform(estimator)


@_predict.register(LinearDiscriminantAnalysis)
def _linear_classifier(model: Any) -> Chain:
    # Two classes share one decision value, which is positive for the second.
    signs = np.array([-1, 1]) if len(model.classes_) == 2 else 1
    return (Affine(weights=model.coef_.T * signs, offset=model.intercept_ * signs),)


@_predict.register(KNeighborsClassifier)
def _neighbours(model: Any) -> Chain:
    votes = np.eye(len(model.classes_))[model._y]
    weighted = model.weights == "distance"
    return (
        Neighbours(points=model._fit_X, values=votes, count=model.n_neighbors, weighted=weighted),
    )
