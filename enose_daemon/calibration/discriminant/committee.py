"""A committee of classifiers, over different views of a steady response and subsets of its sensors.

Drift misleads each member in its own way, so their disagreement shows what a distance cannot.
Each member's scores become probabilities, and the committee gives their weighted mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import Ridge

from enose_daemon.calibration.discriminant.ageing import ageing_discriminants
from enose_daemon.calibration.discriminant.export import export
from enose_daemon.calibration.discriminant.features import compressed, powered, shaped, standardised
from enose_daemon.calibration.discriminant.fit import assemble, weighted_mean
from enose_daemon.calibration.discriminant.regression import kernel_regression
from enose_daemon.calibration.discriminant.sensors import sensor_grid, sensor_subsets
from enose_daemon.calibration.discriminant.training import Training, balanced_rows
from enose_daemon.calibration.projections.methods import projection_classifiers
from enose_daemon.calibration.validation.folds import dealt
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.discriminant import Affine, Chain, DiscriminantEngine, Join, Select, Softmax
from enose_daemon.types.examples import Examples

SUBSETS = 5  # of each view, beside the member that has every sensor
SUBSET_SHARE = 0.625
MOST_KERNELS = 800
KERNEL_SHARPNESS = 6.0  # turns a kernel's scores, which aim at 1 and -1, into rough log odds
LINEAR_RIDGE = 1.0
MOST_CLASSES = 600  # sets of analytes, counting the mixtures that no example holds
NEVER = -1e9  # the score of a class that a member has not seen

# Members are tried on held-out rows, to set their sharpness and to find those unfit for the task.
MOST_TRIED = 600
FEW_ROWS = 100  # from which three folds are enough
SHARPNESSES = 2.5 ** np.arange(-8, 4)
STRAY_SHARE = 0.01  # so that a few mislabelled rows do not blunt a member
# A member's weight falls by e for so much more error than the best has. It is lenient, since a
# small lead on these rows says little of who will lead on a drifted array.
TOLERATED_ERROR = 0.07
LEAST_WEIGHT = 0.1


@dataclass(frozen=True)
class _Task:
    """Rows to learn from, without their features."""

    classes: Bools  # classes x analytes
    labels: Ints
    ages: Floats | None

    def __getitem__(self, rows: Ints) -> "_Task":
        ages = None if self.ages is None else self.ages[rows]
        return replace(self, labels=self.labels[rows], ages=ages)


class _View(NamedTuple):
    chain: Chain
    sensors: Ints  # of each column that the chain gives
    has_kernel: bool = False
    has_projections: bool = False  # and no other members, since they do their own scaling


class _Member(NamedTuple):
    view: int
    columns: Ints
    learn: Callable[[Floats, _Task], Chain]  # its chain ends in a score for each class

    def fitted(self, seen: list[Floats], task: _Task, rows: Ints) -> Chain:
        points = seen[self.view][np.ix_(rows, self.columns)]
        return Select(columns=self.columns), *self.learn(points, task[rows])


def fit_committee(examples: Examples) -> DiscriminantEngine:
    """The engine for steady responses. Its classifier ends in a probability for each class."""
    training = Training.of(examples)
    classes = _with_unseen_mixtures(training.classes)
    task = _Task(classes, training.labels, examples.ages)
    views = _views(training)
    members = list(_members(views, examples, by_analyte=len(classes) > len(training.classes)))
    seen = [apply(view.chain, training.inputs) for view in views]
    sharpnesses, weights = _sharpnesses_and_weights(members, seen, task, training)
    voters = np.flatnonzero(weights >= LEAST_WEIGHT)
    # The members of one view are much alike, so a projection counts for as much as all of them.
    weights *= [1 + SUBSETS * views[member.view].has_projections for member in members]
    chains = []
    for view, own in groupby(voters, lambda voter: members[voter].view):
        votes = [
            (
                *members[voter].fitted(seen, task, np.arange(len(examples))),
                Softmax(sharpness=sharpnesses[voter]),
            )
            for voter in own
        ]
        chains.append((*views[view].chain, Join(chains=tuple(votes))))
    classifier = Join(chains=tuple(chains)), weighted_mean(weights[voters], len(classes))
    return assemble(training, classifier, classes, gives_probabilities=True)


def _with_unseen_mixtures(classes: Bools) -> Bools:
    """The classes, then every other set of analytes no larger than theirs, if those are few."""
    count, sizes = classes.shape[1], range(1, classes.sum(axis=1).max() + 1)
    known = {tuple(np.flatnonzero(row)) for row in classes}
    sizes_kept = [n for n in sizes if sum(comb(count, k + 1) for k in range(n)) <= MOST_CLASSES]
    unseen = [s for size in sizes_kept for s in combinations(range(count), size) if s not in known]
    return np.vstack([classes, *(np.isin(np.arange(count), members) for members in unseen)])


def _views(training: Training) -> list[_View]:
    """The response as it is, on two bent scales, and with its size taken out in up to three ways.

    Those are: the size of the whole, of each sensor's features, and of each feature's sensors.
    """
    inputs, grid = training.inputs, sensor_grid(training.examples.channels)
    sensor_of = np.argsort(grid.ravel()) // grid.shape[1]
    clean = training.examples.amounts.sum(axis=1) == 0

    def shapes_within(blocks: Ints) -> _View:
        # The last column of `shaped` says how near to clean air a row is, if any row is clean.
        kept = np.arange(blocks.shape[1] + clean.any())
        chains = tuple(
            (Select(columns=block), *shaped(inputs[:, block], clean), Select(columns=kept))
            for block in blocks
        )
        sensors = sensor_of[blocks[:, kept % blocks.shape[1]]].ravel()
        return _View(standardised((Join(chains=chains),), inputs), sensors)

    return [
        _View((), sensor_of, has_projections=True),
        _View(compressed(inputs, knee=0.1), sensor_of, has_kernel=True),
        shapes_within(grid.reshape(1, -1))._replace(has_kernel=True),
        _View(standardised((), inputs), sensor_of),
        _View(powered(inputs), sensor_of),
        *map(shapes_within, (grid, grid.T) if grid.shape[1] > 1 else ()),
    ]


def _members(views: list[_View], examples: Examples, by_analyte: bool) -> Iterator[_Member]:
    """In the order of their views. Projections suit spectra, and classes with no amounts.

    With `by_analyte` every member decides each analyte by itself, and so can name a new mixture.
    """
    channels, count = len(examples.channels), len(examples.analytes)
    projects = channels > len(examples) or any(each.unit is None for each in examples.analytes)
    linear = _linear_by_analyte if by_analyte else _linear
    for number, view in enumerate(views):
        every = np.arange(len(view.sensors))
        if view.has_projections:
            for name in projection_classifiers(count) if projects and not by_analyte else ():
                yield _Member(number, every, partial(_projection, name))
            continue
        if view.has_kernel or by_analyte:
            yield _Member(number, every, _kernel)
        for subset in sensor_subsets(view.sensors.max() + 1, SUBSET_SHARE, SUBSETS, seed=number):
            yield _Member(number, np.flatnonzero(subset[view.sensors]), linear)


def _linear(points: Floats, task: _Task) -> Chain:
    met, labels = np.unique(task.labels, return_inverse=True)
    return ageing_discriminants(points, labels, task.ages), _to_all_classes(met, task)


def _linear_by_analyte(points: Floats, task: _Task) -> Chain:
    ridge = Ridge(LINEAR_RIDGE).fit(points, np.where(task.classes[task.labels], 1.0, -1.0))
    return Affine(weights=ridge.coef_.T, offset=ridge.intercept_), _sums_by_class(task)


def _sums_by_class(task: _Task) -> Affine:
    return Affine(weights=KERNEL_SHARPNESS * task.classes.T, offset=np.zeros(len(task.classes)))


def _projection(name: str, points: Floats, task: _Task) -> Chain:
    met, labels = np.unique(task.labels, return_inverse=True)
    if len(met) == 1:
        return _linear(points, task)
    estimator = projection_classifiers(min(len(met), *points.shape))[name]
    return *export(estimator.fit(points, labels)), _to_all_classes(met, task, KERNEL_SHARPNESS)


def _kernel(points: Floats, task: _Task) -> Chain:
    """Given mixtures, it scores each analyte by itself."""
    kept = balanced_rows(task.labels, MOST_KERNELS)
    if task.classes.sum(axis=1).max() > 1:
        present, total = task.classes[task.labels[kept]], _sums_by_class(task)
    else:
        met = np.unique(task.labels)
        present, total = (
            task.labels[kept, None] == met,
            _to_all_classes(met, task, KERNEL_SHARPNESS),
        )
    return *kernel_regression(points[kept], np.where(present, 1.0, -1.0)), total


def _to_all_classes(met: Ints, task: _Task, factor: float = 1.0) -> Affine:
    weights = np.eye(len(task.classes))[met]
    return Affine(weights=factor * weights, offset=np.where(weights.any(axis=0), 0, NEVER))


def _sharpnesses_and_weights(
    members: list[_Member], seen: list[Floats], task: _Task, training: Training
) -> tuple[Floats, Floats]:
    tried = training.sample(MOST_TRIED)
    splits = [
        (tried[train], tried[test])
        for train, test in dealt(training.examples[tried], 3 if len(tried) > FEW_ROWS else 5)
    ]
    # A class that is held out whole is a fair test only if it is a mixture.
    mixed = task.classes.sum(axis=1)[task.labels] > 1
    splits = [(a, b[np.isin(task.labels[b], task.labels[a]) | mixed[b]]) for a, b in splits]
    splits = [(train, test) for train, test in splits if len(train) and len(test)]
    if not splits:
        return np.ones(len(members)), np.ones(len(members))
    truth = task.labels[np.concatenate([test for _, test in splits])]
    sharpnesses, errors = [], []
    for member in members:
        scores = np.concatenate(
            [apply(member.fitted(seen, task, a), seen[member.view][b]) for a, b in splits]
        )
        sharpnesses.append(_likeliest_sharpness(scores, truth))
        errors.append(np.mean(scores.argmax(axis=1) != truth))
    behind = (np.array(errors) - min(errors)) / TOLERATED_ERROR
    return np.array(sharpnesses), np.exp(-(behind**2))


def _likeliest_sharpness(scores: Floats, truth: Ints) -> float:
    """Rows that are all named rightly would favour any sharpness, so a prior holds it near 1."""
    chances = softmax(SHARPNESSES[:, None, None] * scores, axis=2)[:, np.arange(len(truth)), truth]
    cost = np.log(SHARPNESSES) ** 2 / 2 - np.log(chances + STRAY_SHARE).sum(axis=1)
    return float(SHARPNESSES[cost.argmin()])
