"""Why a held-out score may be better than the model will be, and the score without that help."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from enose_daemon.calibration.sniffs.methods import CHANGES, CHANGES_AND_LEVELS
from enose_daemon.calibration.validation.folds import Fold, folds
from enose_daemon.calibration.validation.groups import Grouped, Grouping
from enose_daemon.calibration.validation.method import Method
from enose_daemon.calibration.validation.trial import run_fold, score_trials
from enose_daemon.files.columns import listed
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples

NOTABLE_GAP = 0.1  # of accuracy
ENOUGH_TESTED = 200
# The share of a channel's variance that the truth leaves unexplained. Under the first it is a copy
# of the truth, to the rounding of a file. Under the second it may be a flow controller's reading,
# or else a very good sensor.
COPY = 1e-9
SUSPECT = 1e-3
NOISIER = 100.0  # how many times more the usual channel must leave unexplained
LEAST_SPARE_ROWS = 8

_REMEDIES = {
    Grouping.GROUP: "Measure each in several groups.",
    Grouping.DAY: "Measure each on several days, in mixed order.",
    Grouping.RUN: "Put several classes in each run, or repeat each in another.",
    Grouping.STRETCH: "Measure them again in mixed order.",
}


def cautions(
    given: Examples, grouped: Grouped, method: Method, accuracies: Mapping[str, float]
) -> list[str]:
    """Sentences for the user. `accuracies` are each method's, on the groups of `grouped`."""
    found = list(_on_confounding(grouped))
    if method.name in accuracies:
        accuracy = accuracies[method.name]
        found += _on_grouping(given, grouped.grouping, method, accuracy)
        found += _on_set_points(grouped.examples, method, accuracy)
    if method.name == CHANGES_AND_LEVELS and CHANGES in accuracies:
        found.append(_on_levels(grouped.grouping, accuracies))
    return found


def copies_of_the_truth(examples: Examples) -> list[str]:
    """The channels that hold a set point or a class's code, and no measurement."""
    return list(compress(examples.channels, _follow_the_truth(examples, COPY)))


def on_copies(channels: Sequence[str]) -> str:
    return (
        f"Left out {listed(channels)}: an exact copy of the truth, such as a set point, would "
        "give the answer away. To use it all the same, name it in --channels."
    )


def _on_confounding(grouped: Grouped) -> Iterator[str]:
    if names := [each.name for each in compress(grouped.examples.analytes, grouped.confounded)]:
        unit = grouped.confounder
        yield (
            f"All of {listed(names)} {'each ' * (len(names) > 1)}came in one {unit}, so drift "
            f"alone may set {'them' if len(names) > 1 else 'it'} apart, and no score can show "
            f"that. {_REMEDIES[unit]}"
        )


def _on_grouping(
    given: Examples, grouping: Grouping, method: Method, accuracy: float
) -> Iterator[str]:
    if (grouping is Grouping.EXAMPLE and given.ages is None) or given.kind == "tracking":
        return
    if accuracy > 1 - NOTABLE_GAP:
        return
    shuffled = replace(given, groups=np.arange(len(given)), ages=None)
    helped = _accuracy(method, shuffled, folds(shuffled))
    if helped is not None and helped > accuracy + NOTABLE_GAP:
        unit = grouping if given.ages is None else "age"
        yield (
            f"With the examples shuffled the score would be {helped:.0%}, but for a {unit} that "
            f"the model has not seen it is {accuracy:.0%}. The difference comes from knowing the "
            f"{unit}, not the gas."
        )


def _on_levels(grouping: Grouping, accuracies: Mapping[str, float]) -> str:
    tested = grouping in (Grouping.DAY, Grouping.GROUP)
    return (
        f"The model leans on absolute levels, which drift: it scores "
        f"{accuracies[CHANGES_AND_LEVELS]:.0%} with them and {accuracies[CHANGES]:.0%} without. "
    ) + (
        f"They held up with each {grouping} held out."
        if tested
        else "Give each sniff's day as its `group` in a log, to see if they hold on another day."
    )


def _on_set_points(examples: Examples, method: Method, accuracy: float) -> Iterator[str]:
    suspects = _follow_the_truth(examples, SUSPECT)
    if not suspects.any():
        return
    histories = examples.histories
    without = replace(
        examples,
        responses=np.where(suspects, 0.0, examples.responses),
        histories=None if histories is None else np.where(suspects, 0.0, histories),
    )
    unhelped = _accuracy(method, without, folds(without))
    scores = (
        f" The score is {accuracy:.0%} with it and {unhelped:.0%} without."
        if unhelped is not None
        else ""
    )
    yield (
        f"{listed(list(compress(examples.channels, suspects)))} follows the truth far more closely "
        f"than the other channels, as a set point would.{scores} If it is no gas sensor, leave it "
        "out with --channels."
    )


def _accuracy(method: Method, examples: Examples, splits: list[Fold]) -> float | None:
    """On as few folds as test enough rows, or None if the method cannot be tested."""
    enough = np.searchsorted(np.cumsum([len(fold.test) for fold in splits]), ENOUGH_TESTED) + 1
    try:
        trials = [run_fold(method, examples, fold) for fold in splits[:enough]]
    except InputError:
        return None
    return score_trials(examples, trials).accuracy if trials else None


def _follow_the_truth(examples: Examples, most: float) -> Bools:
    """The channels that are a weighted sum of the amounts, but for this share of their variance."""
    shares = examples.amounts / np.maximum(examples.amounts.max(axis=0), np.finfo(float).tiny)
    causes = np.column_stack([np.ones(len(examples)), shares])
    responses = np.ma.masked_invalid(examples.responses)
    centred: Floats = (responses - responses.mean(axis=0)).filled(0.0)
    weights, _, rank, _ = np.linalg.lstsq(causes, centred)
    varies = np.ma.filled(responses.max(axis=0) > responses.min(axis=0), False)
    if len(examples) - rank < LEAST_SPARE_ROWS or varies.sum() < 2:
        return np.zeros(len(varies), dtype=bool)
    total = np.where(varies, np.sum(centred**2, axis=0), 1)
    left = np.sum((centred - causes @ weights) ** 2, axis=0) / total
    usual = np.quantile(left[varies], 0.5, method="higher")
    return varies & (left < most) & (usual > NOISIER * np.maximum(left, COPY))
