import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.calibration.validation.folds import describe_folds, folds
from tests.examples import examples_of


def labelled(labels, **fields):
    return examples_of(np.zeros((len(labels), 1)), np.eye(4)[labels], unit=None, **fields)


@given(st.lists(st.tuples(*[st.integers(0, n) for n in (3, 9, 8)]), min_size=1), st.booleans())
def test_no_group_is_split_and_no_row_is_tested_twice_or_unfairly(rows, aged):
    labels, groups, ages = np.array(rows).T
    splits = folds(labelled(labels, groups=groups, ages=ages * 1.0 if aged else None))
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(labels[test]) <= set(labels[train])
    tested = [row for _, test in splits for row in test]
    assert len(tested) == len(set(tested))


def test_each_fold_holds_out_a_share_of_every_class():
    labels = np.repeat(np.arange(4), 10)
    assert [np.bincount(labels[t]).tolist() for _, t in folds(labelled(labels))] == [[2] * 4] * 5


def test_ages_make_it_run_forward():
    ages = np.repeat([30.0, 10, 20], 8)
    examples = labelled(np.arange(24) % 4, ages=ages)
    splits = folds(examples)
    assert [(set(ages[a]), set(ages[b])) for a, b in splits] == [({10, 20}, {30}), ({10}, {20})]
    assert describe_folds(examples, splits) == "2 folds, forward in age"


def test_one_age_is_no_order():
    examples = labelled(np.arange(20) % 4, ages=np.ones(20))
    assert describe_folds(examples, folds(examples)) == "5 folds, with each group kept together"
