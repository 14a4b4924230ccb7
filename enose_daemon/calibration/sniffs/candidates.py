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
from enose_daemon.calibration.discriminant.fit import Recipe
from enose_daemon.calibration.projections.classifiers import KernelScores, TunedNeighbours
from enose_daemon.calibration.projections.transformers import ShrinkageLDA
from enose_daemon.calibration.sniffs.committee import Committee
from enose_daemon.calibration.sniffs.relieff import relieff
from enose_daemon.calibration.sniffs.views import change_views, level_views, sections
from enose_daemon.calibration.validation.candidate import Candidate
from enose_daemon.types.discriminant import Chain, DiscriminantEngine, Step
from enose_daemon.types.examples import Examples
from enose_daemon.types.sniff import PURGE, STABILISE

VIEW_SHRINKAGE = 0.03
SECTION_SHRINKAGE = 0.3  # sections have more features, and one may hold only noise
KEPT_PERCENT = 75


def sniff_candidates(examples: Examples) -> list[Candidate]:
    return [Candidate(name, partial(_fit, name)) for name in _classifiers(examples)]


def _fit(name: str, examples: Examples) -> DiscriminantEngine:
    return Recipe(_classifiers(examples)[name], history=True).fit(examples)


def _classifiers(examples: Examples) -> dict[str, Any]:
    assert examples.histories is not None
    stabilised, purged = (
        bool(np.nan_to_num(examples.histories[:, stage]).any()) for stage in (STABILISE, PURGE)
    )
    changes = change_views(purged, examples.histories, blank=examples.amounts.sum(axis=1) == 0)
    parts = sections(stabilised, purged)
    # Levels drift, so the committee without them comes first, and wins a tie.
    return {
        "committee of changes": _committee(changes),
        "committee of changes and levels": _committee(changes + level_views(purged)),
        "combined features": combined_features(parts, _lda(SECTION_SHRINKAGE)),
    }


def combined_features(parts: Sequence[Step], extractor: Any) -> Pipeline:
    """The discriminants of each part of a sniff; ReliefF drops the worst; then 1-NN."""
    return make_pipeline(
        make_union(*(make_pipeline(Fixed([part]), clone(extractor)) for part in parts)),
        SelectPercentile(relieff, percentile=KEPT_PERCENT),
        TunedNeighbours(most=1),
    )


def _committee(views: Sequence[Chain]) -> Committee:
    return Committee(views, make_pipeline(_lda(VIEW_SHRINKAGE), KernelScores()))


def _lda(shrinkage: float) -> Pipeline:
    return make_pipeline(StandardScaler(), ShrinkageLDA(shrinkage=shrinkage))
