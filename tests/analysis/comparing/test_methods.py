from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.analysis.comparing.methods import compare_methods
from enose_daemon.analysis.comparing.splits import repeated_folds, thinned
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_sim import FilmArray
from tests.analysis.test_parallel import local_cluster


def odours(groups=15, copies=2):
    """Three gases at uneven strengths. Each group is one exposure, read `copies` times."""
    array = FilmArray(8, 3, scatter=0.05)
    present = np.eye(3)[np.arange(groups) % 3].repeat(copies, axis=0)
    strengths = np.random.default_rng(0).uniform(0.3, 1, (groups, 1)).repeat(copies, axis=0)
    responses = array.patterns(present * strengths * [gas.high for gas in array.gases])
    analytes = tuple(Analyte(name=name) for name in array.names)
    return Examples(array.channels, analytes, responses, present, np.arange(groups).repeat(copies))


def figures(comparison):
    return [standing.fields() | {"seconds": 0} for standing in comparison.standings]


@pytest.fixture(scope="module")
def comparison():
    return compare_methods(odours(), repeats=1, jobs=1)


def test_every_method_is_ranked(comparison):
    methods = {standing.method for standing in comparison.standings}
    assert {f"{m} + kNN" for m in ("PCA", "LDA", "LSR-PCA", "PLS", "supervised PCA")} < methods
    accuracies = [standing.scores.accuracy for standing in comparison.standings]
    assert accuracies == sorted(accuracies, reverse=True)
    assert accuracies[0] > 0.9


def test_noise_and_scarce_data_cost_accuracy(comparison):
    standings = comparison.standings
    assert all(each.noise[0] == each.learning[1] == each.scores.accuracy for each in standings)
    assert np.mean([each.noise[0] - each.noise[1] for each in standings]) > 0.1
    assert np.mean([each.learning[1] - each.learning[0.25] for each in standings]) > 0.02


def test_splits_keep_groups_whole_and_every_class_in_training():
    examples = odours(groups=30)
    splits = repeated_folds(examples, 3)
    assert len(splits) == 15
    for fold in splits:
        thin = thinned(examples, fold, 0.25)
        assert not set(examples.groups[fold.train]) & set(examples.groups[fold.test])
        assert set(thin.train) < set(fold.train)
        assert examples.amounts[thin.train].sum(axis=0).tolist() == [4, 4, 4]


def test_folds_that_run_forward_in_age_are_not_repeated():
    examples = odours()
    assert len(repeated_folds(replace(examples, ages=examples.groups // 5), 10)) == 2


def test_one_group_of_each_class_cannot_be_compared():
    with pytest.raises(InputError, match="two groups or more"):
        compare_methods(odours(groups=3))


def test_a_dask_cluster_does_the_work_and_gives_the_same_figures(comparison):
    with local_cluster() as cluster:
        there = compare_methods(odours(), repeats=1, cluster=cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count > 0
    assert figures(there) == figures(comparison)
