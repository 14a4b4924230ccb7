"""A committee for sniffs: members that each see a subset of the sensors, and vote.

Within a member, the scores of several views are added, with the weights that they earn on held-out
sniffs. With a few examples of each class, that beats picking the best view.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import clone

from enose_daemon.calibration.discriminant.export import export
from enose_daemon.calibration.discriminant.fit import assemble, weighted_mean
from enose_daemon.calibration.discriminant.sensors import sensor_grid, sensor_subsets
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.calibration.validation.folds import dealt
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.discriminant import (
    Affine,
    Chain,
    DiscriminantEngine,
    Join,
    Scale,
    Select,
    Softmax,
)

SUBSETS = 6
WHOLE_VOTES = 3  # of the one member that has every sensor, and so is the best informed
SUBSET_SHARE = 0.8
FOLDS = 5
ENOUGH_HELD_OUT = 250
# Spreads the weight over views that do equally well, so that none is relied on alone.
WEIGHT_PENALTY = 3.0
UNTESTED_WEIGHT = 10.0  # of all views together, when nothing can be held out
SCATTER_SHARE = 0.2  # what a class's usual scatter counts for, where a full score counts for 1
LEAST_SCATTER = 0.1  # of that over all classes


def fit_weighted_views(
    training: Training, views_of: Callable[[Ints], list[Chain]], estimator: Any
) -> DiscriminantEngine:
    """`views_of` gives the views of some of the channels. Each gets a copy of `estimator`."""
    rows, labels, count = training.inputs, training.labels, len(training.classes)
    views = views_of(np.arange(len(training.examples.channels)))
    weights = _view_weights(training, views, estimator)
    used = np.flatnonzero(weights)

    def member(channels: Ints, seen: Floats) -> Chain:
        own = views_of(channels)
        chains = tuple(_fitted(own[view], estimator, seen, labels) for view in used)
        scores = Join(chains=chains), weighted_mean(weights[used], count)
        return *scores, Softmax(sharpness=weights.sum())

    members = _members(training, member)
    # A new odour gets scores unlike those of any known one, or lies far off in a view.
    shares = SCATTER_SHARE * weights / weights.sum()
    scaled = (_scaled(views[view], rows, labels, shares[view]) for view in used)
    return _engine(training, members, novelty=(Join(chains=(members[0][:-1], *scaled)),))


def fit_voters(training: Training, estimator: Any) -> DiscriminantEngine:
    """A copy of `estimator` for each subset. Its scores must be probabilities, or one vote."""
    members = _members(training, lambda _, seen: _fitted((), estimator, seen, training.labels))
    return _engine(training, members)


def _members(training: Training, member: Callable[[Ints, Floats], Chain]) -> list[Chain]:
    """`member` is given some channels, and their inputs. The first has them all."""
    grid = sensor_grid(training.examples.channels)
    places = np.arange(training.inputs.shape[1]).reshape(training.frames, -1)
    chains = []
    for subset in sensor_subsets(len(grid), SUBSET_SHARE, SUBSETS):
        channels = np.sort(grid[subset].ravel())
        columns = places[:, channels].ravel()
        chains.append((Select(columns=columns), *member(channels, training.inputs[:, columns])))
    return chains


def _engine(
    training: Training, members: list[Chain], novelty: Chain | None = None
) -> DiscriminantEngine:
    mean = weighted_mean(np.r_[WHOLE_VOTES, np.ones(len(members) - 1)], len(training.classes))
    classifier = Join(chains=tuple(members)), mean
    return assemble(
        training, classifier, training.classes, novelty=novelty, gives_probabilities=True
    )


def _fitted(view: Chain, estimator: Any, rows: Floats, labels: Ints) -> Chain:
    if not labels.any():  # there is only one class
        return (Affine(weights=np.zeros((rows.shape[1], 1)), offset=np.ones(1)),)
    return view + export(clone(estimator).fit(apply(view, rows), labels))


def _view_weights(training: Training, views: Sequence[Chain], estimator: Any) -> Floats:
    rows, labels = training.inputs, training.labels
    scores, truth = [], list[int]()
    for train, test in dealt(training.examples, FOLDS):
        # A class that would be held out whole stays in training.
        is_fair = np.isin(labels[test], labels[train])
        train, test = np.r_[train, test[~is_fair]], test[is_fair]
        if len(test) and len(truth) < ENOUGH_HELD_OUT:
            chains = (_fitted(view, estimator, rows[train], labels[train]) for view in views)
            scores.append(np.stack([apply(chain, rows[test]) for chain in chains], axis=-1))
            truth += list(labels[test])
    if not scores:
        return np.full(len(views), UNTESTED_WEIGHT / len(views))
    weights = likeliest_weights(np.concatenate(scores), np.array(truth))
    # Where no view tells the classes apart, every class is as likely as the next.
    return weights if weights.any() else np.full(len(views), 1e-3)


def _scaled(view: Chain, rows: Floats, numbers: Ints, size: float) -> Chain:
    """The view, with each column's scatter within classes alike, and `size` in all."""
    seen = apply(view, rows)
    means = np.array([seen[numbers == n].mean(axis=0) for n in np.unique(numbers)])
    scatter = np.hypot((seen - means[numbers]).std(axis=0), LEAST_SCATTER * seen.std(axis=0))
    scale = np.where(scatter > 1e-9, scatter, 1) * np.sqrt(len(scatter)) / size
    return (*view, Scale(centre=seen.mean(axis=0), scale=scale))


def likeliest_weights(scores: Floats, truth: Ints) -> Floats:
    """Non-negative weights of a softmax over `scores`, which are rows x classes x views."""
    spread = scores.std(axis=1).mean(axis=0)
    spread[spread == 0] = 1
    scores, right = scores / spread, np.eye(scores.shape[1])[truth]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(scores @ weights, axis=1)
        slope = np.einsum("rc,rcm->m", np.exp(logs) - right, scores) + WEIGHT_PENALTY * weights
        return -(logs * right).sum() + WEIGHT_PENALTY * weights @ weights / 2, slope

    start = np.full(len(spread), 0.1)
    return minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x / spread
