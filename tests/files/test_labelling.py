"""Labels in a recording's columns, its name, its folder and a kit's tags."""

import json

import numpy as np
import pytest

from enose_daemon.calibration.lesson import load_examples
from enose_daemon.files.labelling import exposures_of, truth_of
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError
from tests.files.kit import bmerawdata, kit_rows


def table(header, cells):
    return f"time,s1,{header}\n" + "".join(f"{n},5{n % 3},{cell}\n" for n, cell in enumerate(cells))


def logged(path, as_sniffs=False, folder=None, **settings):
    """The times of the samples that are kept, and the log."""
    options = ReadOptions(kind="recording", **settings)
    recording = open_recording(path, options)
    (kept,), rows = exposures_of([recording], [truth_of(recording, options, folder)], as_sniffs)
    log = [
        (row.analyte, row.start, row.end and round(row.end, 6), row.concentration) for row in rows
    ]
    return kept.read().times.tolist(), log


def test_a_class_column_is_a_log_and_an_empty_label_is_not_clean_air(saved):
    path = saved(table("label", ["air", "tea", "TEA", "tea", "", "", "air", "mint", "mint"]))
    assert logged(path) == ([0, 1, 2, 3, 6, 7, 8], [("tea", 1, 4, None), ("mint", 7, 8, None)])
    times, log = logged(path, labels={"": "air", "Mint": "menthol"})
    assert (times, log[-1][0]) == (list(range(9)), "menthol")


def test_set_points_make_mixtures_and_a_failed_read_is_not_known(saved):
    path = saved(table("CO [ppm],NO [ppb]", ["0,0", "5,0", "5,500", "-999,500", "0,0"]))
    assert logged(path) == ([0, 1, 2, 4], [("CO", 1, 2, 5), ("CO", 2, 3, 5), ("NO", 2, 3, 0.5)])


def test_the_name_or_the_folder_gives_the_gas_and_a_column_its_level(saved):
    path = saved(table("level", [0, 3, 3, 0, 6, 0]), "toluene-2.csv")
    told = {"roles": {"level": "concentration"}, "units": {"level": "ppm"}}
    expected = [("toluene", 1, 3, 3), ("toluene", 4, 5, 6)]
    assert logged(path, file_names="{analyte}-{}", **told)[1] == expected
    assert logged(path, folder="toluene", **told)[1] == expected
    with pytest.raises(InputError, match="does not fit --file-names"):
        logged(path, file_names="{analyte}_{}", **told)
    with pytest.raises(InputError, match="Did you mean level"):
        logged(path, file_names="{analyte}-{}", roles={"levle": "concentration"})


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("CO_500ppb_r1.csv", "{analyte}_{concentration}_{}"),
        ("CO_500ppb_r1.csv", "{analyte}_{concentration}ppb_{}.csv"),
        ("CO/0.5.csv.gz", "{analyte}/{concentration}"),
    ],
)
def test_a_name_may_hold_the_amount(saved, name, pattern):
    path = saved(table("CO2 [ppm]", [400, 410]), name)
    assert logged(path, as_sniffs=True, file_names=pattern)[1] == [("CO", None, None, 0.5)]


def test_a_kits_tags_take_their_names_from_the_file_beside_it(saved):
    path = saved(bmerawdata(kit_rows(8, tag=lambda cycle: cycle // 2)), "kit.bmerawdata")
    labels = [{"labelTag": tag, "labelName": name} for tag, name in enumerate(["-", "Room", "tea"])]
    saved(json.dumps({"labelInformation": labels}), "kit.bmelabelinfo")
    times, log = logged(path, labels={"room": "air", "3": "mint"})
    assert (len(times), [row[:2] for row in log]) == (6, [("tea", times[2]), ("mint", times[4])])
    with pytest.raises(InputError, match=r"none of its samples as clean air.*--label NAME=air"):
        load_examples([path])


def test_each_sensor_of_a_kit_is_a_copy_unless_their_profiles_differ(saved):
    first, second = open_recording(saved(bmerawdata(kit_rows(3)))).copies()
    assert first.channels == second.channels == ("step0", "step1", "step2", "step3")
    assert second.read().values[0, 0] == 2 * first.read().values[0, 0]
    with pytest.raises(InputError, match=r"--channels '\*\.a\.\*'"):
        open_recording(saved(bmerawdata(kit_rows(3), profiles="ab"))).copies()


def test_calibration_asks_what_a_labelled_time_series_is(saved):
    levels = np.repeat([0, 10, 0, 20], 50)
    signal = np.convolve(levels, np.ones(9))[:200] + 500
    lines = (f"{n},{level},{x}\n" for n, (level, x) in enumerate(zip(levels, signal, strict=True)))
    path = saved("time,CO [ppm],s1\n" + "".join(lines))
    with pytest.raises(InputError, match=r"--as recording .* --as table"):
        load_examples([path])
    assert len(load_examples([path], options=ReadOptions(kind="table")).examples) == 200
    lesson = load_examples([path], options=ReadOptions(kind="recording"))
    assert [(row.start, row.concentration) for row in lesson.exposures] == [(50, 10), (150, 20)]
