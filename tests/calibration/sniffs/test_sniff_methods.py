from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.calibration.sniffs.methods import sniff_methods
from enose_daemon.calibration.sniffs.relieff import relieff
from enose_daemon.inference.solver import Solver
from enose_daemon.stream.sniffs import whole_pattern
from enose_drivers.block import Block
from tests.stream.sniffing import ARRAY, CLASSES, learn, lesson, sniff


def named(examples, settings, blocks, method=0):
    solver = Solver(examples.analytes, sniff_methods()[method].fit(examples))
    results = solver.solve([whole_pattern([block], settings) for block in blocks])
    return [r.analytes[0].name if r.status == "identified" else r.status for r in results]


@pytest.mark.parametrize("method", [0, 1, 2])
@pytest.mark.parametrize("staged", [True, False])
def test_each_candidate_names_new_sniffs_and_clean_air(method, staged):
    blocks = [sniff(name, 100 + n, staged=staged, share=0.6) for n, name in enumerate(CLASSES)]
    assert named(*lesson(staged=staged, share=0.7), blocks, method) == [*ARRAY.names, "none"]


def test_one_sniff_of_each_class_is_enough_to_fit():
    blocks = [sniff(name, 100, share=0.6) for name in ARRAY.names]
    assert named(*lesson(each=1, share=0.6), blocks) == list(ARRAY.names)


def test_a_baseline_that_wanders_between_sniffs_is_ignored():
    def wandered(name, seed):
        block = sniff(name, seed)
        gains = np.random.default_rng(seed).lognormal(0, 0.2, 6)
        return replace(block, values=block.values * gains)

    taught = learn([(name, wandered(name, n)) for n, name in enumerate(CLASSES * 5)])
    blocks = [wandered(name, 100 + n) for n, name in enumerate(CLASSES)]
    assert named(*taught, blocks) == [*ARRAY.names, "none"]


def test_sensors_that_start_in_the_odour_are_read_by_their_level():
    def settled(name, seed):
        rng = np.random.default_rng(seed)
        level = np.random.default_rng(CLASSES.index(name)).uniform(100, 900, 6)
        return Block(np.arange(30.0), rng.normal(rng.normal(level, 5), 2, (30, 6)).round())

    taught = learn([(name, settled(name, n)) for n, name in enumerate(CLASSES * 5)])
    blocks = [settled(name, 100 + n) for n, name in enumerate(CLASSES)]
    assert named(*taught, blocks, method=1) == [*ARRAY.names, "none"]


def test_relieff_finds_features_that_tell_classes_apart_only_together():
    rows = np.random.default_rng(0).normal(size=(200, 5))
    rows[:, 4] = 1
    weights = relieff(rows, (rows[:, 0] > 0) ^ (rows[:, 1] > 0))
    assert weights[:2].min() > 3 * np.abs(weights[2:]).max()
