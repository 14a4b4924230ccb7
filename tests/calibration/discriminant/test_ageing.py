import numpy as np

from enose_daemon.calibration.discriminant.ageing import ageing_discriminants
from enose_daemon.inference.discriminant.steps import apply


def test_a_direction_of_ageing_is_distrusted_though_few_rows_show_it():
    rng = np.random.default_rng(0)

    def rows_at(ages):
        labels = np.arange(len(ages)) % 2
        # The first feature parts the classes best, and drifts.
        centres = np.column_stack([8.0 * labels - 4 * ages, 5.0 * labels])
        return centres + rng.normal(size=centres.shape), labels

    ages = np.repeat([0.0, 1.0], [4000, 40])
    rows, labels = rows_at(ages)
    later, truth = rows_at(np.full(1000, 2.0))

    def accuracy(told):
        return (apply([ageing_discriminants(rows, labels, told)], later).argmax(1) == truth).mean()

    assert accuracy(None) < 0.6
    assert accuracy(ages) > accuracy(None) + 0.2


def test_more_features_than_rows():
    rng = np.random.default_rng(0)
    labels = np.arange(12) % 3
    rows, fresh = rng.normal(size=(3, 3000))[labels] + rng.normal(size=(2, 12, 3000))
    scores = apply([ageing_discriminants(rows, labels, None)], fresh)
    np.testing.assert_array_equal(scores.argmax(axis=1), labels)
