"""The splits that every method is tried on."""

import numpy as np

from enose_daemon.calibration.validation.folds import Fold, folds
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples


class TooFewExamplesError(InputError):
    """Its text names no file, since the examples do not know theirs."""


def repeated_folds(examples: Examples, repeats: int) -> list[Fold]:
    """Folds that run forward in age, or leave one group out, come once: repeats add nothing."""
    splits = {
        fold.train.tobytes(): fold for seed in range(repeats) for fold in folds(examples, seed=seed)
    }
    if not splits:
        raise TooFewExamplesError(
            "no example can be held out: each analyte needs examples in two groups or more"
        )
    return list(splits.values())


def thinned(examples: Examples, fold: Fold, share: float) -> Fold:
    """The fold with that share of each class's training groups, and one at the least."""
    groups, first = np.unique(examples.groups[fold.train], return_index=True)
    _, classes = np.unique(examples.amounts[fold.train[first]] > 0, axis=0, return_inverse=True)
    rng = np.random.default_rng(fold.test[0])
    members = [rng.permutation(groups[classes == number]) for number in np.unique(classes)]
    kept = np.concatenate([each[: max(1, round(share * len(each)))] for each in members])
    return Fold(fold.train[np.isin(examples.groups[fold.train], kept)], fold.test)
