"""A fitted classifier, made into a whole discriminant engine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from enose_daemon.calibration.discriminant.export import export
from enose_daemon.calibration.discriminant.features import compressed, shaped
from enose_daemon.calibration.discriminant.regression import amount_regressor
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.inference.discriminant.filling import strength
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import Affine, Chain, DiscriminantEngine, Memory, Select
from enose_daemon.types.examples import Examples

MOST_REMEMBERED = 2000
QUIET_SHARE = 0.25  # of the weakest example's strength
UNTESTED_SPREAD = np.log(2)
USUAL_CONFIDENCE = 0.65


@dataclass(frozen=True)
class Recipe:
    """`classifier` is an unfitted scikit-learn estimator that `export` knows.

    It sees each response, or with `history`, the rows of history and the response end to end.
    """

    classifier: Any
    history: bool = False

    def fit(self, examples: Examples) -> DiscriminantEngine:
        training = Training.of(examples, self.history)
        if len(training.classes) == 1:
            return assemble(training, (Select(columns=np.array([0])),), training.classes)
        fitted = clone(self.classifier).fit(training.inputs, training.labels)
        return assemble(training, export(fitted), training.classes)


def assemble(
    training: Training,
    classifier: Chain,
    classes: Bools | None,
    regressor: Chain | None = None,
    novelty: Chain | None = None,
    gives_probabilities: bool = False,
) -> DiscriminantEngine:
    """An engine whose intervals and limits are placeholders until held-out examples set them."""
    examples, kept = training.examples, training.sample(MOST_REMEMBERED)
    taus = examples.time_constants
    return DiscriminantEngine(
        frames=training.frames,
        filler=training.filler,
        memory=Memory(
            kind=examples.kind,
            inputs=training.inputs[kept],
            amounts=examples.amounts[kept],
            ages=None if examples.ages is None else examples.ages[kept],
        ),
        classifier=classifier,
        classes=classes,
        confidence=USUAL_CONFIDENCE if gives_probabilities else None,
        regressor=regressor or amount_regressor(training),
        spreads=np.full((2, len(examples.analytes)), UNTESTED_SPREAD),
        novelty=novelty or _novelty(training),
        reach=np.finfo(float).max,
        quiet=_quiet(training),
        time_constants=None if taus is None else np.median(taus, axis=0),
    )


def weighted_mean(weights: Floats, width: int) -> Affine:
    """The step that follows a `Join` of one chain for each weight, each giving `width` columns."""
    shares = weights / weights.sum()
    return Affine(weights=np.kron(shares[:, None], np.eye(width)), offset=np.zeros(width))


def _novelty(training: Training) -> Chain:
    """A gas is known by its shape, since it will come at other amounts than the calibrated ones."""
    if not _proportional(training):
        return compressed(training.inputs, knee=0.3)
    return shaped(training.inputs, clean=training.examples.amounts.sum(axis=1) == 0)


def _quiet(training: Training) -> float:
    """Where no example is clean air, a response far below the weakest stands in for it."""
    if not _proportional(training) or not training.classes.any(axis=1).all():
        return 0.0
    return QUIET_SHARE * float(strength(training.filler, training.inputs).min())


def _proportional(training: Training) -> bool:
    """Whether the inputs grow from zero with an amount, as spectra and sniffs need not."""
    examples = training.examples
    return examples.kind == "steady" and any(each.unit is not None for each in examples.analytes)
