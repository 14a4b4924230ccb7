import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from enose_daemon.calibration.discriminant.export import export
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
from enose_daemon.calibration.sniffs.committee import likeliest_weights
from enose_daemon.inference.discriminant.steps import apply

PROJECTIONS = [ClassPLS, LeastSquaresPCA, ShrinkageLDA, SupervisedPCA]


def classes(features=6, sizes=(12, 20, 16, 25), seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.random.default_rng(0).normal(0, 3, (len(sizes), features))
    scatter = np.random.default_rng(seed + 1).normal(size=(len(labels), features))
    return centres[labels] + scatter * np.linspace(0.5, 2, features), labels


def assert_same_plane(projection, directions):
    assert subspace_angles(projection.components_.T, directions).max() < 1e-5


@pytest.mark.parametrize(
    "projection", [*(kind() for kind in PROJECTIONS), ShrinkageLDA(robust=True)]
)
def test_scikit_learn_accepts_it(projection):
    check_estimator(projection, on_skip=None)


def test_the_supervised_pcas_solve_their_eigenproblems():
    rows, labels = classes()
    centred = rows - rows.mean(axis=0)
    dependence = centred.T @ (labels[:, None] == labels) @ centred
    assert_same_plane(SupervisedPCA(2).fit(rows, labels), eigh(dependence)[1][:, -2:])
    solutions = eigh(dependence, centred.T @ centred)[1]
    assert_same_plane(LeastSquaresPCA(2, shrinkage=0).fit(rows, labels), solutions[:, -2:])


def test_lda_and_pls_agree_with_scikit_learn():
    rows, labels = classes()
    theirs = LinearDiscriminantAnalysis().fit(rows, labels).scalings_[:, :2]
    assert_same_plane(ShrinkageLDA(2, shrinkage=0).fit(rows, labels), theirs)
    theirs = PLSRegression(2, scale=False).fit(rows, np.eye(4)[labels]).x_rotations_
    assert_same_plane(ClassPLS(2).fit(rows, labels), theirs)


@pytest.mark.parametrize("kind", PROJECTIONS)
@pytest.mark.parametrize("classifier", [KernelScores, NearestMedian, TunedNeighbours])
def test_spectra_too_wide_for_a_covariance_matrix_are_named_and_exported(kind, classifier):
    rows, labels = classes(100_000, (3, 3, 3))
    model = make_pipeline(kind(2), classifier()).fit(rows, np.array(["a", "b", "c"])[labels])
    new, _ = classes(100_000, (3, 3, 3), seed=1)
    assert "".join(model.predict(new)) == "aaabbbccc"
    assert apply(export(model), new).argmax(axis=1).tolist() == labels.tolist()


@pytest.mark.parametrize("kind", PROJECTIONS)
def test_identical_rows_project_to_zero(kind):
    assert not kind().fit_transform(np.ones((4, 3)), [0, 0, 1, 1]).any()


def test_robust_lda_is_less_moved_by_wrong_labels():
    rows, labels = classes()
    truth = ShrinkageLDA().fit(rows, labels).components_.T
    labels[[0, 15, 40, 60]] = [2, 3, 0, 1]
    plain, robust = (
        subspace_angles(ShrinkageLDA(robust=each).fit(rows, labels).components_.T, truth).max()
        for each in (False, True)
    )
    assert robust < plain / 2


def test_a_committee_gives_little_weight_to_a_view_that_only_memorises():
    rows, labels = classes()
    rows[:, 3:] = np.random.default_rng(5).normal(size=(len(rows), 3))
    halves = np.split(np.arange(6), 2)
    train, test = rows[::2], rows[1::2]
    scores = [
        apply(export(KernelScores().fit(train[:, half], labels[::2])), test[:, half])
        for half in halves
    ]
    useful, useless = likeliest_weights(np.stack(scores, axis=-1), labels[1::2])
    assert useless < useful / 10
