"""The discriminant candidates for tables and recordings."""

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose_daemon.calibration.candidate import Candidate
from enose_daemon.calibration.discriminant.fit import Recipe
from enose_daemon.types.examples import Examples

WIDEST_COVARIANCE = 500


def discriminant_candidates(examples: Examples) -> list[Candidate]:
    history = examples.kind == "tracking"
    classifiers = {"ridge classifier": RidgeClassifier()}
    if len(examples.channels) <= WIDEST_COVARIANCE:
        classifiers["shrinkage LDA"] = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05)
    return [
        Candidate(name, Recipe(make_pipeline(StandardScaler(), classifier), history).fit)
        for name, classifier in classifiers.items()
    ]
