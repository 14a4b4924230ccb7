"""The classifiers that calibration tries on sniffs."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import SelectPercentile
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

from enose_daemon.calibration.discriminant.export import Fixed
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.calibration.projections.classifiers import KernelScores, TunedNeighbours
from enose_daemon.calibration.projections.transformers import ShrinkageLDA
from enose_daemon.calibration.sniffs.committee import fit_voters, fit_weighted_views
from enose_daemon.calibration.sniffs.relieff import relieff
from enose_daemon.calibration.sniffs.views import change_views, level_views, sections
from enose_daemon.calibration.validation.method import Method
from enose_daemon.types.data import Ints
from enose_daemon.types.discriminant import Chain, DiscriminantEngine, Step
from enose_daemon.types.examples import Examples
from enose_daemon.types.sniff import PURGE, STABILISE

VIEW_SHRINKAGE = 0.01
SECTION_SHRINKAGE = 0.3  # sections have more features, and one may hold only noise
KEPT_PERCENT = 75

CHANGES = "committee of changes"
CHANGES_AND_LEVELS = "committee of changes and levels"


def sniff_methods() -> list[Method]:
    """Levels drift, so the committee without them comes first, and wins a tie."""
    return [
        Method(CHANGES, partial(_fit_views, with_levels=False)),
        Method(CHANGES_AND_LEVELS, partial(_fit_views, with_levels=True)),
        Method("combined features", _fit_combined_features),
    ]


def _fit_views(examples: Examples, with_levels: bool) -> DiscriminantEngine:
    purged, blank = _has_stage(examples, PURGE), examples.amounts.sum(axis=1) == 0

    def views_of(channels: Ints) -> list[Chain]:
        assert examples.histories is not None
        changes = change_views(purged, examples.histories[..., channels], blank)
        return changes + level_views(purged) if with_levels else changes

    estimator = make_pipeline(_lda(VIEW_SHRINKAGE), KernelScores())
    return fit_weighted_views(Training.of(examples, history=True), views_of, estimator)


def _fit_combined_features(examples: Examples) -> DiscriminantEngine:
    parts = sections(_has_stage(examples, STABILISE), _has_stage(examples, PURGE))
    estimator = combined_features(parts, _lda(SECTION_SHRINKAGE))
    return fit_voters(Training.of(examples, history=True), estimator)


def _has_stage(examples: Examples, stage: slice) -> bool:
    assert examples.histories is not None
    return bool(np.nan_to_num(examples.histories[:, stage]).any())


def combined_features(parts: Sequence[Step], extractor: Any) -> Pipeline:
    """The discriminants of each part of a sniff; ReliefF drops the worst; then 1-NN."""
    return make_pipeline(
        make_union(*(make_pipeline(Fixed([part]), clone(extractor)) for part in parts)),
        SelectPercentile(relieff, percentile=KEPT_PERCENT),
        TunedNeighbours(most=1),
    )


def _lda(shrinkage: float) -> Pipeline:
    return make_pipeline(StandardScaler(), ShrinkageLDA(shrinkage=shrinkage))
