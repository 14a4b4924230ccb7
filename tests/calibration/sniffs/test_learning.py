from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from enose_daemon.calibration.sniffs.labels import sniff_labels
from enose_daemon.files.blocks import join_blocks
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from tests.stream.sniffing import ARRAY, EXPOSE, PURGE, STABILISE, cycles, learn, lesson, sniff

GAS = ARRAY.names[0]
PATHS = [Path("a.csv"), Path("b.csv")]


def test_stages_and_classes_are_learned():
    examples, settings = lesson(each=2)
    assert [analyte.name for analyte in examples.analytes] == list(ARRAY.names)
    assert examples.amounts.sum(axis=1).tolist() == [1, 1, 1, 0] * 2
    lengths = settings.stabilise, settings.expose, settings.purge
    assert lengths == pytest.approx((STABILISE, EXPOSE, PURGE), abs=1)


def test_a_stage_counts_only_if_every_sniff_has_it():
    _, settings = learn([(GAS, sniff(GAS)), (GAS, sniff(GAS, staged=False))])
    assert not settings.staged


def test_the_whole_cycles_of_one_file_are_one_group():
    many = join_blocks(cycles(GAS, GAS, GAS))[:-70]
    examples, settings = learn([(GAS, many), ("blank", sniff("blank"))])
    assert examples.groups.tolist() == [0, 0, 1]
    assert settings.purge > 0


def test_signed_constant_and_dead_channels_are_all_taken():
    def odd(seed):
        block = sniff(GAS, seed, step=0.011 * (seed + 1))
        values = block.values.copy()
        values[:, 0] -= values[:200, 0].mean()
        values[:, 1] *= -1
        values[:, 2:5] = 0, 4.99, np.nan
        return GAS, replace(block, values=values)

    examples, settings = learn([odd(seed) for seed in range(3)])
    assert np.sign(examples.responses[0]) == pytest.approx([1, -1, 0, 0, np.nan, 1], nan_ok=True)
    assert 0.3 < examples.responses[0, 0] < 1  # linear, where a ratio to zero would be wild
    assert not examples.histories[:, :, 2:4].any()
    assert not settings.restless[2:4].any()


def test_a_single_sample_is_no_sniff():
    with pytest.raises(InputError, match=r"sniff1\.csv: a sniff needs two samples"):
        learn([(GAS, sniff(GAS)), (GAS, sniff(GAS, staged=False)[:1])])


def test_amounts_and_mixtures_come_from_the_log():
    log = [
        Exposure("CO", concentration=5, unit="ppm", recording=PATHS[0]),
        Exposure("co", concentration=20, unit="ppm", recording=PATHS[1]),
        Exposure("smoke", recording=PATHS[1]),
    ]
    analytes, amounts = sniff_labels(PATHS, log)
    assert [(a.name, a.unit, a.high) for a in analytes] == [
        ("CO", "ppm", 20),
        ("smoke", None, None),
    ]
    assert amounts.tolist() == [[5, 0], [20, 1]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("CO", None)], r"b\.csv: the exposure log has no row"),
        ([("Clean_Air", None), ("blank", None)], "every sniff is of clean air"),
        ([("CO", 5), ("CO", None)], r"b\.csv: CO has no concentration"),
    ],
)
def test_a_bad_log_is_explained(rows, cause):
    pairs = zip(rows, PATHS, strict=False)
    log = [Exposure(name, concentration=ppm, recording=path) for (name, ppm), path in pairs]
    with pytest.raises(InputError, match=cause):
        sniff_labels(PATHS, log)
