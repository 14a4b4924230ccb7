"""The discriminant candidates for tables and recordings."""

import numpy as np

from enose_daemon.calibration.discriminant.ageing import ageing_discriminants
from enose_daemon.calibration.discriminant.features import compressed, powered
from enose_daemon.calibration.discriminant.fit import assemble
from enose_daemon.calibration.discriminant.regression import MOST_KERNELS, kernel_regression
from enose_daemon.calibration.discriminant.tracking import fit_tracking
from enose_daemon.calibration.discriminant.training import Training
from enose_daemon.calibration.validation.candidate import Candidate
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.discriminant import Affine, DiscriminantEngine, Join
from enose_daemon.types.examples import Examples


def discriminant_candidates(examples: Examples) -> list[Candidate]:
    if examples.kind == "tracking":
        return [Candidate("tracking kernel", fit_tracking)]
    linear = Candidate("ageing LDA", fit_linear)
    # A kernel that matches LDA one period ahead falls far behind it a few periods later.
    if examples.ages is not None and (examples.amounts > 0).sum(axis=1).max() == 1:
        return [linear]
    return [linear, Candidate("kernel", fit_kernel)]


def fit_linear(examples: Examples) -> DiscriminantEngine:
    """Discriminants of two views of the response, which ageing misleads in different ways."""
    training = Training.of(examples)
    inputs = training.inputs
    views = powered(inputs), compressed(inputs, knee=0.1)
    fits = [ageing_discriminants(apply(v, inputs), training.labels, examples.ages) for v in views]
    total = Affine(
        weights=np.vstack([fit.weights for fit in fits]), offset=fits[0].offset + fits[1].offset
    )
    return assemble(training, (Join(chains=views), total), training.classes)


def fit_kernel(examples: Examples) -> DiscriminantEngine:
    """For classes that no plane separates. Given mixtures, it decides each analyte by itself."""
    training = Training.of(examples)
    kept, view = training.sample(MOST_KERNELS), compressed(training.inputs, knee=1)
    mixed = training.classes.sum(axis=1).max() > 1
    members = examples.amounts > 0 if mixed else np.eye(len(training.classes))[training.labels]
    scores = kernel_regression(
        apply(view, training.inputs[kept]), np.where(members[kept], 1.0, -1.0)
    )
    return assemble(training, view + scores, None if mixed else training.classes)
