"""Fitted scikit-learn estimators as chains of plain steps, which run on NumPy alone."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectPercentile
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import (
    Affine,
    Chain,
    Join,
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


@singledispatch
def export(estimator: Any) -> Chain:
    """A classifier's chain ends in a score for each class.

    scikit-learn's estimators are registered below. One of our own has a method `as_steps()`.
    """
    return tuple(estimator.as_steps())


@export.register(Pipeline)
def _pipeline(pipeline: Any) -> Chain:
    return tuple(step for _, stage in pipeline.steps for step in export(stage))


@export.register(FeatureUnion)
def _union(union: Any) -> Chain:
    return (Join(chains=tuple(export(stage) for _, stage in union.transformer_list)),)


@export.register(StandardScaler)
def _scaler(scaler: Any) -> Chain:
    zeros = np.zeros(scaler.n_features_in_)
    centre = scaler.mean_ if scaler.with_mean else zeros
    return (Scale(centre=centre, scale=scaler.scale_ if scaler.with_std else zeros + 1),)


@export.register(Normalizer)
def _normalizer(_: Any) -> Chain:
    return (Normalize(),)


@export.register(SelectPercentile)
def _selection(selector: Any) -> Chain:
    return (Select(columns=selector.get_support(indices=True)),)


@export.register(PCA)
def _pca(pca: Any) -> Chain:
    spread = np.maximum(np.sqrt(pca.explained_variance_), np.finfo(float).eps) if pca.whiten else 1
    weights = pca.components_.T / spread
    return (Affine(weights=weights, offset=pca.transform(np.zeros((1, len(weights))))[0]),)
