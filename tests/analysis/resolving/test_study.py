from itertools import product

import numpy as np
import pytest

from enose_daemon.analysis.resolving.study import study
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples

GRID = np.repeat(list(product(np.linspace(0, 1, 5), repeat=2)), 40, axis=0)
SCATTERED = np.r_[GRID[::40], np.random.default_rng(0).random((900, 2))]
SENSITIVITY = np.array([[2.0, 0.5], [0.5, 1.0]])


def examples(amounts, sensitivity, noise):
    clean = amounts @ sensitivity
    responses = clean + noise * np.random.default_rng(1).normal(size=clean.shape)
    channels = tuple(f"s{place}" for place in range(clean.shape[1]))
    analytes = tuple(Analyte(name=name, unit="ppm") for name in "ab"[: amounts.shape[1]])
    return Examples(channels, analytes, responses, amounts, np.arange(len(amounts)))


@pytest.mark.parametrize("amounts", [GRID, SCATTERED], ids=["repeats", "no repeats"])
def test_a_linear_array_has_the_power_that_its_determinant_gives(amounts):
    found = study(examples(amounts, SENSITIVITY, np.array([0.01, 0.002])))
    exact = np.linalg.det(SENSITIVITY) / (np.pi * 0.01 * 0.002)
    assert found.power == pytest.approx(exact, rel=0.08)
    assert found.uneven_power == pytest.approx(exact, rel=0.12)
    assert sum(part.power for part in found.partitions) == pytest.approx(exact, rel=0.12)


def test_noise_that_grows_with_the_response_is_counted_where_it_is():
    amounts = np.repeat(np.linspace(0.1, 1, 19), 50)[:, None]
    found = study(examples(amounts, np.ones((1, 1)), 0.01 * amounts))
    assert found.uneven_power == pytest.approx(np.log(10) / 0.02, rel=0.1)
    assert found.power < 0.7 * found.uneven_power
    low, high = found.partitions
    assert (low.name, low.power > 1.8 * high.power) == ("low a", True)


def test_the_best_channels_complement_each_other():
    sensitivity = np.array([[10, 9, 0, 0, 0], [0, 0, 3, 0, 0]])
    given = examples(GRID, sensitivity, np.array([0.01, 0.01, 0.01, 0.01, 0]))
    given.responses[::7, 1] = np.nan
    found = study(given, best=3)
    assert [single.channels for single in found.singles] == [("s0",), ("s1",), ("s2",), ("s3",)]
    assert found.pairs[0].channels == ("s0", "s2")
    assert found.best.channels == ("s0", "s2", "s1")
    assert found.left_out == ["s4"]


def test_a_spectrum_is_paired_on_a_shortlist_that_keeps_its_peaks():
    sensitivity = np.zeros((2, 700))
    sensitivity[0, 123] = sensitivity[1, 456] = 1
    found = study(examples(GRID[::10], sensitivity, 0.01), split=[])
    assert found.pairs[0].channels == ("s123", "s456")


@pytest.mark.parametrize(
    ("rows", "options", "told"),
    [
        (GRID[::200], {}, "too few"),
        (GRID[:40], {}, "same mixture"),
        (GRID, {"best": 3}, "--best"),
        (GRID, {"dimensions": 3}, "--dimensions"),
        (GRID, {"split": ["c"]}, "These have: a, b"),
    ],
)
def test_says_what_is_missing(rows, options, told):
    with pytest.raises(InputError, match=told):
        study(examples(rows, SENSITIVITY, 0.01), **options)
