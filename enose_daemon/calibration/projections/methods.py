"""Methods that project a pattern on a few directions before they classify it."""

from functools import partial
from typing import Any

from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from enose_daemon.calibration.discriminant.fit import Recipe
from enose_daemon.calibration.projections.classifiers import (
    KernelScores,
    NearestMedian,
    TunedNeighbours,
)
from enose_daemon.calibration.projections.transformers import (
    ClassPLS,
    LeastSquaresPCA,
    ShrinkageLDA,
    SupervisedPCA,
)
from enose_daemon.calibration.validation.method import Method
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.examples import Examples


def projections(components: int) -> dict[str, Any]:
    """The five unfitted transformers that Meier, Kittle and Yee compare."""
    return {
        "PCA": PCA(components, random_state=0),
        "LDA": ShrinkageLDA(components),
        "LSR-PCA": LeastSquaresPCA(components),
        "PLS": ClassPLS(components),
        "supervised PCA": SupervisedPCA(components),
    }


def projection_methods() -> list[Method]:
    return [Method(name, partial(_fit, name)) for name in projection_classifiers(2)]


def _fit(name: str, examples: Examples) -> DiscriminantEngine:
    components = min(len(examples.analytes), *examples.responses.shape)
    classifier = projection_classifiers(components)[name]
    return Recipe(classifier, history=examples.kind == "sniff").fit(examples)


def projection_classifiers(components: int) -> dict[str, Any]:
    """Unfitted pipelines, by name, that keep at most so many directions."""
    scale = StandardScaler()
    return {
        # At unit length, the amount of a gas no longer spreads its class.
        "LDA of shapes": make_pipeline(Normalizer(), scale, ShrinkageLDA(), KernelScores()),
        # Classes that differ mostly in one property lie in few directions; the rest is noise.
        "robust LDA in a plane": make_pipeline(
            scale, ShrinkageLDA(2, robust=True), NearestMedian()
        ),
        **{
            f"{name} + kNN": make_pipeline(scale, projection, TunedNeighbours())
            for name, projection in projections(components).items()
        },
    }
