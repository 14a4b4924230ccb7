from pathlib import Path

import numpy as np
import pytest

from enose_daemon.files.exposures import read_exposure_log
from enose_daemon.files.matching import match_exposures
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import ArrayRecording, open_recording
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block

HEADER = "start,end,analyte,concentration,unit\n"
MIDNIGHT = 20_000 * 86_400.0
LOG = Path("log.csv")


def recording(first, last, path="a.csv"):
    return ArrayRecording(["s"], Block(np.array([first, last]), np.ones((2, 1))), path=Path(path))


def test_sniffs_are_paths_beside_the_log(saved):
    path = saved("recording,analyte\nday1\\a.csv,tea\nb.csv,blank\n", "bench/log.csv")
    assert read_exposure_log(path) == [
        Exposure("tea", recording=path.parent / "day1/a.csv"),
        Exposure("blank", recording=path.parent / "b.csv"),
    ]


def test_units_may_be_in_the_header_and_clean_air_may_be_logged(saved):
    text = "Start (min),End (min),Gas,Concentration [ppb]\n0,1,air\n1,2,CO,500\n3,4,CO,0\n"
    assert read_exposure_log(saved(text)) == [Exposure("CO", 60, 120, 0.5, "ppm")]


def test_options_meant_for_the_recording_leave_the_log_alone(saved):
    options = ReadOptions(roles={"#1": "ignore", "s*": "channel"}, units={"*": "ohm"})
    path = saved(HEADER + "0,5,CO,1,ppm\n")
    assert read_exposure_log(path, options) == [Exposure("CO", 0, 5, 1, "ppm")]


def test_amounts_under_an_unknown_name_are_pointed_out(saved, caplog):
    assert read_exposure_log(saved("start,end,analyte,Menge\n0,1,CO,5\n")) == [Exposure("CO", 0, 1)]
    assert "--role 'Menge=concentration'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "5,5,CO,1,ppm\n", "line 2: its end is not after its start"),
        (HEADER + "0,5,CO,1,ppm\n9,,CO,1,ppm\n", "line 3: has no end"),
        (HEADER + "0,5,,1,ppm\n", "line 2: has no analyte"),
        (HEADER + "0,5,CO,1,\n", "line 2, column concentration: has no unit"),
        (HEADER + "0,5,CO,1,ppm\n7,9,CO,1,mg/m³\n", "line 3.*in mg/m3 here, and in ppm"),
        (HEADER + "0,5,CO,1,ppm\n7,9,CO,,\n", "line 3.*unmeasured here"),
        (HEADER + "0,5,CO,1,ppm\n0,5,co,1,ppm\n", "line 3: repeats"),
        ("start,analyte\n0,CO\n", "needs the column end"),
        ("start (min),duration,gas\n1,5,CO\n", "--unit .duration=s"),
        ("start,duration,gas\n10:00:00,5,CO\n", "--unit .duration=s"),
        ("start,duration,gas\n0,05:00,CO\n", "two ways.*duration=mm:ss"),
        ("start,end,CO [ppm],NO [ppm]\n0,1,0,2\n2,3,,2\n", "line 3: .*whether there was CO"),
    ],
)
def test_a_bad_log_is_refused_with_the_place(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_exposure_log(saved(text))


@pytest.mark.parametrize(
    "times", [(600, 900), (36_600, 36_900), (45_569 + 36_600 / 86_400, 45_569 + 36_900 / 86_400)]
)
def test_beside_timestamps_a_log_may_be_on_another_clock(times, caplog):
    bench = recording(MIDNIGHT + 36_000, MIDNIGHT + 39_600)
    (row,) = match_exposures([bench], [Exposure("CO", *times)], LOG)
    assert (row.start - MIDNIGHT, row.end - MIDNIGHT) == (36_600, 36_900)
    assert "its times are taken as" in caplog.text


def test_a_log_that_misses_the_recording_is_refused():
    with pytest.raises(InputError, match="one clock"):
        match_exposures([recording(0.0, 100.0)], [Exposure("CO", 500, 600)], LOG)


def test_recordings_need_naming_only_if_their_times_overlap():
    rows = [Exposure("CO", 210, 220)]
    (row,) = match_exposures([recording(0.0, 100), recording(200.0, 300, "b.csv")], rows, LOG)
    assert row.recording == Path("b.csv")
    with pytest.raises(InputError, match="`recording` column"):
        match_exposures([recording(0.0, 300), recording(0.0, 300, "b.csv")], rows, LOG)


def test_a_misspelled_recording_does_not_become_clean_air():
    rows = [Exposure("CO", 1, 2, recording=Path(name)) for name in ("a.csv", "aa.csv")]
    with pytest.raises(InputError, match=r"aa\.csv, which does not exist"):
        match_exposures([recording(0.0, 100)], rows, LOG)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("duration", "120"),
        ("Duration (min)", "2"),
        ("duration_min", "2"),
        ("duration", "2 min"),
        ("duration", "0:02:00"),
        ("duration [mm:ss]", "02:00"),
        ("duration [h:mm]", "0:02"),
    ],
)
def test_a_duration_may_stand_for_the_end(saved, heading, cell):
    path = saved(f"start,{heading},analyte\n60,{cell},CO\n")
    assert read_exposure_log(path) == [Exposure("CO", 60, 180)]


@pytest.mark.parametrize("absent", ["0", ""])
def test_each_gas_may_have_a_column(saved, absent):
    text = f"start,end,CO [ppm],SO2 (ppb)\n0,1,{absent},{absent}\n1,2,5,{absent}\n3,4,7,500\n"
    assert read_exposure_log(saved(text), ReadOptions(units={"s*": "ohm", "CO": "V"})) == [
        Exposure("CO", 1, 2, 5, "ppm"),
        Exposure("CO", 3, 4, 7, "ppm"),
        Exposure("SO2", 3, 4, 0.5, "ppm"),
    ]


def test_each_setting_goes_to_its_own_file(saved):
    options = ReadOptions(
        roles={"Menge": "concentration"}, units={"#1": "ms", "end": "min", "Menge": "ppm"}
    )
    assert open_recording(saved("time,a\n500,1\n"), options).span() == (0.5, 0.5)
    path = saved("start,end,gas,Menge\n1,2,CO,3\n")
    assert read_exposure_log(path, options) == [Exposure("CO", 1, 120, 3, "ppm")]
    with pytest.raises(InputError, match=r"no column Mnege for --role. Did you mean Menge\?"):
        read_exposure_log(path, ReadOptions(roles={"Mnege": "concentration"}))


def test_a_log_may_have_groups_in_any_letter_case_and_ages(saved):
    text = "start,end,analyte,Group,age\n0,5,CO,mon,1\n7,9,CO,MON,1\n10,12,CO,mon,2\n20,22,CO,,8\n"
    rows = read_exposure_log(saved(text))
    assert [(row.group, row.age) for row in rows] == [("mon", 1), ("mon", 1), ("mon", 2), (None, 8)]
    with pytest.raises(InputError, match="line 6: has no age"):
        read_exposure_log(saved(text + "30,31,CO,tue,\n"))
