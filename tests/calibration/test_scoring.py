import numpy as np
import pytest

from enose_daemon.calibration.scoring import score
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import CLEAN_AIR, Finding, Result, invalid

ANALYTES = [Analyte(name="CO", unit="ppm"), Analyte(name="smoke")]


def co(amount, *others):
    finding = Finding(name="CO", concentration=amount, low=amount - 10, high=amount + 10)
    return Result(status="identified", analytes=(finding, *others))


@pytest.mark.parametrize(
    ("truth", "result", "named", "right"),
    [
        ([100, 0], co(149), 1, 1),
        ([100, 0], co(151), 1, 0),
        ([100, 1], co(100, Finding(name="smoke")), 1, 1),
        ([100, 1], co(100), 0, 0),
        ([100, 0], co(100, Finding(name="not in the table")), 0, 0),
        ([100, 0], co(100).model_copy(update={"status": "unknown"}), 0, 0),
        ([0, 0], CLEAN_AIR, 1, 1),
        ([0, 0], invalid("warm-up"), 0, 0),
    ],
)
def test_right_is_exactly_the_analytes_each_within_half(truth, result, named, right):
    scores = score(ANALYTES, np.array([truth], dtype=float), [result])
    assert (scores.named, scores.accuracy) == (named, right)


def test_figures_by_analyte_and_confusions():
    truth = np.array([[100.0, 0], [100, 0], [100, 0], [0, 1]])
    scores = score(ANALYTES, truth, [co(105), co(175), CLEAN_AIR, co(20)])
    gas, smoke = scores.analytes
    assert (gas.count, gas.false, gas.mean_error, scores.coverage) == (3, 1, 50, 0.5)
    assert [gas.found, gas.right, gas.median_error] == pytest.approx([2 / 3, 1 / 3, 0.4])
    assert (smoke.found, smoke.mean_error) == (0, None)
    confusion = [(each.truth, each.found, each.count) for each in scores.confusion]
    assert confusion == [("CO", "CO", 2), ("CO", "none", 1), ("smoke", "CO", 1)]


def test_no_results():
    assert score(ANALYTES, np.zeros((0, 2)), []).count == 0
