"""Which examples are held out from which fit."""

from typing import NamedTuple

import numpy as np

from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.examples import Examples


class Fold(NamedTuple):
    train: Ints
    test: Ints


def folds(examples: Examples, count: int = 5, seed: int = 0) -> list[Fold]:
    """Up to `count` folds that keep each group together, forward in age if the ages allow it.

    A row is tested only where each of its analytes was trained on, so the list may be empty.
    It is empty too if only clean air could be tested, which any method gets right.
    """
    return forward_folds(examples, count) or testable(examples, dealt(examples, count, seed))


def describe_folds(examples: Examples, splits: list[Fold], unit: str = "group") -> str:
    """`unit` is what the examples' groups stand for."""
    together = f"with each {unit} kept together" if unit != "example" else "of single examples"
    order = "forward in age" if forward_folds(examples, len(splits)) else together
    return f"{len(splits)} fold{'s' if len(splits) > 1 else ''}, {order}"


def periods(ages: Floats, most: int) -> Ints:
    """Ages as 0, 1, 2 and so on, with neighbours merged where there are more than `most`."""
    distinct, rank = np.unique(ages, return_inverse=True)
    return rank * min(most, len(distinct)) // len(distinct)


def forward_folds(examples: Examples, count: int = 5) -> list[Fold]:
    """The oldest array first, since that fold is the most like the final fit."""
    if examples.ages is None:
        return []
    _, group = np.unique(examples.groups, return_inverse=True)
    latest = np.full(group.max() + 1, -np.inf)
    np.fmax.at(latest, group, examples.ages)
    period = periods(latest[group], count + 1)
    return testable(
        examples,
        [
            Fold(np.flatnonzero(period < held), np.flatnonzero(period == held))
            for held in range(period.max(), 0, -1)
        ],
    )


def dealt(examples: Examples, count: int, seed: int = 0) -> list[Fold]:
    """Groups are dealt out like cards, one set of analytes after another."""
    _, first, group = np.unique(examples.groups, return_index=True, return_inverse=True)
    _, kind = np.unique(examples.amounts[first] > 0, axis=0, return_inverse=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(first)), kind))
    hand = (np.argsort(order) % count)[group]
    return [Fold(np.flatnonzero(hand != k), np.flatnonzero(hand == k)) for k in range(count)]


def testable(examples: Examples, splits: list[Fold]) -> list[Fold]:
    """The folds, less each test row that holds an analyte which its fold does not train on."""
    present = examples.amounts > 0
    kept = []
    for train, test in splits:
        trained = present[train].any(axis=0)
        fair = test[~present[test][:, ~trained].any(axis=1)]
        if trained.any() and len(fair):
            kept.append(Fold(train, fair))
    return kept if any(present[fold.test].any() for fold in kept) else []
