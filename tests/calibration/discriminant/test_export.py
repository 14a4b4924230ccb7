import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectPercentile
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer, PowerTransformer, StandardScaler

from enose_daemon.calibration.discriminant import ageing, regression
from enose_daemon.calibration.discriminant.export import Fixed, export
from enose_daemon.calibration.discriminant.features import powered
from enose_daemon.calibration.projections.classifiers import TunedNeighbours
from enose_daemon.inference.discriminant.steps import apply, kernel
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.discriminant import Chain, Compress

RNG = np.random.default_rng(0)
LABELS = np.arange(300) % 3
ROWS, FRESH = np.exp(RNG.normal(0, 0.5, (2, 300, 6)) + 0.5 * np.eye(3, 6)[LABELS]) - 1


def stored(chain):
    return TypeAdapter(Chain).validate_python(unpack(pack(chain)))


@pytest.mark.parametrize(
    "transformer",
    [
        StandardScaler(),
        StandardScaler(with_mean=False),
        Normalizer(),
        PCA(3),
        PCA(3, whiten=True),
        SelectPercentile(percentile=50),
        make_union(make_pipeline(Fixed([Compress()]), PCA(2)), StandardScaler()),
    ],
    ids=str,
)
def test_an_exported_transformer_gives_what_scikit_learn_gives(transformer):
    fitted = clone(transformer).fit(ROWS, LABELS)
    chain = stored(export(make_pipeline(fitted, Fixed([]))))
    np.testing.assert_allclose(apply(chain, FRESH), fitted.transform(FRESH), atol=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_exported_neighbours_name_what_scikit_learns_name(classes):
    ours = make_pipeline(StandardScaler(), TunedNeighbours()).fit(ROWS, LABELS % classes)
    chain = stored(export(ours))
    theirs = make_pipeline(StandardScaler(), KNeighborsClassifier(chain[-1].count))
    named = theirs.fit(ROWS, LABELS % classes).predict(FRESH)
    assert chain[-1].count > 1
    np.testing.assert_array_equal(apply(chain, FRESH).argmax(axis=1), named)


def test_the_power_transform_is_scikit_learns_to_within_its_grid():
    fitted, chain = PowerTransformer(standardize=False).fit(ROWS), powered(ROWS)
    np.testing.assert_allclose(chain[1].exponents, fitted.lambdas_, atol=0.051)
    fitted.lambdas_ = chain[1].exponents
    np.testing.assert_allclose(apply(chain[:2], FRESH), fitted.transform(FRESH), atol=1e-9)


def test_the_gaussian_kernel_is_scikit_learns():
    np.testing.assert_allclose(kernel(FRESH, ROWS, 0.3, 2), rbf_kernel(FRESH, ROWS, gamma=0.3))


def test_each_output_of_a_kernel_regression_is_kernel_ridge_on_its_own_rows():
    targets = np.column_stack([ROWS[:, 0], np.where(LABELS == 1, ROWS[:, 1], np.nan)])
    chain = stored(regression.kernel_regression(ROWS, targets))
    for target, ours in zip(targets.T, apply(chain, FRESH).T, strict=True):
        known, mean = ~np.isnan(target), np.nanmean(target)
        matern = Matern(length_scale=1 / chain[0].gamma, nu=0.5)
        model = KernelRidge(alpha=regression.KERNEL_RIDGE, kernel="precomputed")
        model.fit(matern(ROWS[known]), target[known] - mean)
        np.testing.assert_allclose(
            ours, model.predict(matern(FRESH, ROWS[known])) + mean, atol=1e-5
        )


def test_without_ages_the_ageing_discriminants_are_shrinkage_lda():
    ours = apply([ageing.ageing_discriminants(ROWS, LABELS, None)], FRESH).argmax(axis=1)
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=ageing.SHRINKAGE)
    assert (ours == theirs.fit(ROWS, LABELS).predict(FRESH)).mean() > 0.99
