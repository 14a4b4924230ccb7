"""The forms that common loggers and kits save."""

import gzip
import json
import zipfile

import numpy as np
import pytest
import xlsxwriter

from enose_daemon.files.formats import workbook
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError
from tests.files.kit import STEP_SECONDS, bmerawdata, kit_rows, resistance

VALUES = [[400 + n * 5 % 7, 90 + n * 2 % 5] for n in range(24)]


def printed(form):
    rows = enumerate(VALUES)
    return "".join(form.format(n=n, ms=n * 1000, a=a, b=b) + "\n" for n, (a, b) in rows)


def read(path, **options):
    recording = open_recording(path, ReadOptions(**options))
    return recording.channels, recording.read()


SETTINGS = "Input,Label,Range,Gain,Offset,Low,High,Alarm\n" + "1,V,Auto,1,0,0,1,Off\n" * 2
FORMS = {
    "pressure and humd": "time,humd,pres,a,b\n" + printed("{n},40,99.5,{a},{b}"),
    "unused fields": "time,a,b,c,elevation\n" + printed("{n},{a},{b},,"),
    "padded empty rows": "time;a;b;;,\n" + printed("{n};{a};{b};;") + ";;;;,\n" * 9,
    "quoted empty rows": "time,a,b,who\n" + printed("{n},{a},{b},me") + '"","","",me\n' * 9,
    "settings above": f"Run:,7\n{SETTINGS}Scan,Time,a,b\n" + printed("{n},{n},{a},{b}"),
    "json lines": "booting\n" + printed('{{"b": {b}, "time": {n}, "a": {a}, "ok": true}}'),
    "glued units": printed("t:{ms}ms   a:{a}.0ppm   b:{b}ppm"),
    "two lines": printed("time:{n},a:{a}\nb:{b},Temp:20.5,Hum:41"),
    "named among messages": printed("no answer yet\n" * 6 + "time={n} a={a} b={b}"),
    "a message with the names": printed("time:{n},a:{a},b:{b}") + "Stored zero - a: 1, b: 2\n",
    "a row a sensor": "time,sensor,value\n" + printed("{n},a,{a}\n{n}.01,b,{b}"),
    "a series a sensor": "table,_time,_value,_field\n"
    + printed("0,{n},{a},a")
    + printed("1,{n},{b},b"),
    "json a sensor": printed(
        '{{"time":{n},"sensor":"a","value":{a}}}\n{{"time":{n},"sensor":"b","value":{b}}}'
    ),
    "a scanner's channels": "time,Channel,V\n" + printed("{n},a,{a}\n{n},b,{b}"),
    "home assistant": "entity_id,state,last_changed\n"
    + printed("a,{a},2026-02-03T08:00:{n:02}.1Z")
    + printed("b,{b},2026-02-03T08:00:{n:02}.3Z"),
    "a clock that restarts": "Timestamp,time,a,b\n"
    + "".join(f"2026-02-03 08:00:{n:02},{n % 9},{a},{b}\n" for n, (a, b) in enumerate(VALUES)),
    "lvm": "LabVIEW Measurement\nSeparator\tTab\nDate\t2026/02/03\nTime\t08:00:00\nX0\t0\n"
    + "Delta_X\t1\nX_Value\ta\tUntitled\tb\tComment\n"
    + printed("{n}\t{a}\t\t{b}"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_form_gives_the_same_samples(saved, form, pack):
    channels, block = read(saved(pack(FORMS[form].encode())))
    assert sorted(channels) == ["a", "b"]
    assert block.values[:, np.argsort(channels)].tolist() == VALUES
    np.testing.assert_allclose(block.times - block.times[0], range(len(VALUES)))


def test_bare_numbers_among_many_messages(saved):
    _, block = read(saved(printed("sensor is not there\n" * 7 + "{ms},{a},{b}")))
    assert (block.times.tolist(), block.values.tolist()) == (list(range(24)), VALUES)


def test_sentences_need_a_pattern(saved):
    path = saved(printed("Gas a reads {a} ppm\nGas b reads {b} ppm\n..."))
    with pytest.raises(InputError, match="--line-pattern"):
        read(path, rate=1)
    channels, block = read(path, rate=1, line_patterns=["Gas {name} reads {value}"])
    assert (channels, block.values.tolist()) == (("a", "b"), VALUES)
    with pytest.raises(InputError, match=r"no line .* fits"):
        read(path, rate=1, line_patterns=["Vapour {a}"])


def test_minus_200_is_a_failed_read_in_every_kind_of_column(saved):
    body = printed("{n},{a},{b},18.{n:02},45") + "24,-200,-200,-200,-200\n"
    _, block = read(saved("time,a,b,T,RH\n" + body))
    assert np.isnan([*block.values[-1], block.temperature[-1], block.humidity[-1]]).all()
    assert (block.values[:-1].tolist(), block.temperature[1]) == (VALUES, 18.01)


def test_a_guess_of_climate_must_fit_the_values(saved):
    path = saved("time,Rh-SnO2,rh_film,Temp_REF,humidity\n0,61,48000,20,2048\n1,62,48100,20,2050\n")
    channels, block = read(path)
    assert (channels, block.humidity, block.temperature[0]) == (("Rh-SnO2", "rh_film"), None, 20)
    with pytest.raises(InputError, match="no humidity in per cent"):
        read(path, roles={"humidity": "humidity"})


@pytest.mark.parametrize(("written", "unit"), [("mΩ", "milliohm"), ("MΩ", "Mohm"), ("mS", "mS")])
def test_letter_case_tells_milli_from_mega(saved, written, unit):
    assert open_recording(saved(f"time,a [{written}]\n0,1\n")).unit == unit


def test_a_meter_that_changes_its_range_keeps_one_unit(saved):
    assert read(saved("time,a\n0,990 ohm\n1,1.5 kohm\n"))[1].values.tolist() == [[990], [1500]]


@pytest.mark.parametrize(
    ("day", "dates", "days"),
    [
        ("02.03.1970", None, 60),
        ("02.03.1970", "month-first", 33),
        ("02.13.1970", None, 43),
        ("00/01/02", "year-first", 10_958),
    ],
)
def test_the_order_of_a_date_is_the_users(saved, day, dates, days):
    assert read(saved(f"time,a\n{day} 00:00,1\n"), dates=dates)[1].times[0] == days * 86_400


def test_rows_of_numbered_sensors_may_start_anywhere_and_miss_one(saved):
    lines = printed("{ms},0,{a},20\n{ms}.5,1,{b},22").splitlines(keepends=True)
    del lines[6], lines[0]
    channels, block = read(saved("time_ms,Sensor Index,R [ohm],temperature\n" + "".join(lines)))
    expected = np.array(VALUES[1:], float)
    expected[2, 0] = np.nan
    assert (channels, block.temperature[0]) == (("sensor0", "sensor1"), 21)
    np.testing.assert_array_equal(block.values, expected)


def test_climate_may_be_among_the_series(saved):
    text = "time,field,value,unit\n" + printed("{n},a,{a},V\n{n},temperature,68,°F")
    recording = open_recording(saved(text))
    assert (recording.channels, recording.unit) == (("a",), "V")
    assert recording.read().temperature[0] == 20


def test_a_column_that_may_name_sensors_is_asked_about(saved):
    path = saved("time,which,ohms\n" + printed("{n},a,{a}\n{n},b,{b}"))
    with pytest.raises(InputError, match="--role 'which=sensor'"):
        read(path)
    assert read(path, roles={"which": "sensor"})[1].values.tolist() == VALUES
    assert read(path, roles={"which": "sensor"}, channels=["b"])[0] == ("b",)


def test_an_index_that_the_values_follow_is_asked_about(saved):
    path = saved("time,index,gas\n" + printed("{n},0,{a}\n{n}.3,1,{b}\n{n}.6,2,7"))
    with pytest.raises(InputError, match="'index=step'"):
        read(path)
    assert read(path, roles={"index": "step"})[1].values[:, :2].tolist() == VALUES
    body = "".join(f"{n},{n % 2},{a},{b}\n" for n, (a, b) in enumerate(VALUES))
    assert read(saved("time,led,a,b\n" + body))[1].values.tolist() == VALUES


def test_a_sensor_may_be_called_gas(saved):
    recording = open_recording(saved(printed("t = {n}\nGas = {a} KOhms\n")))
    assert (recording.channels, recording.unit) == (("Gas",), "kohm")


def test_two_series_under_one_name_are_refused(saved):
    series = (printed(f"{{n}},{room},{name},{{{name}}}") for room in "xy" for name in "ab")
    path = saved("time,room,field,value\n" + "".join(series))
    with pytest.raises(InputError, match="several series"):
        read(path)
    assert read(path, roles={"room": "sensor"})[0] == ("x.a", "x.b", "y.a", "y.b")


def test_a_sensor_that_was_replaced_or_a_protocols_step_is_not_pivoted(saved):
    body = "".join(f"{n},{n // 12},{n // 6},{a},{b}\n" for n, (a, b) in enumerate(VALUES))
    assert read(saved("time,Sensor ID,step,a,b\n" + body))[1].values.tolist() == VALUES


def cycles(numbers, sensors=(0, 1)):
    return [[resistance(s, step, n) for s in sensors for step in range(4)] for n in numbers]


@pytest.mark.parametrize("indent", [None, "\t"])
def test_a_heater_cycle_is_one_sample(saved, indent):
    channels, block = read(saved(bmerawdata(kit_rows(5)[3:], indent), "kit.bmerawdata"))
    assert channels == tuple(f"sensor{s}.step{step}" for s in (0, 1) for step in range(4))
    assert block.values.tolist() == cycles(range(1, 5))
    np.testing.assert_allclose(np.diff(block.times), sum(STEP_SECONDS), atol=1e-5)
    assert 1.7e9 < block.times[0] < 1.7e9 + 20


def test_a_kit_file_with_an_error_a_lost_step_and_a_cut_end(saved):
    rows = kit_rows(5)
    rows[10]["error_code"] = 2
    del rows[21]
    expected = np.array(cycles(range(4)), float)
    expected[1, 1] = expected[2, 4:] = np.nan
    np.testing.assert_array_equal(read(saved(bmerawdata(rows)[:-120]))[1].values, expected)


def test_sensors_with_other_profiles_keep_their_own_cycles(saved):
    rows = kit_rows(6, sensors=[0]) + kit_rows(3, sensors=[1], slower=2)
    rows.sort(key=lambda row: row["timestamp_since_poweron"])
    path = saved(bmerawdata(rows, profiles=["quick", "slow"]))
    channels, block = read(path)
    assert (channels[0], channels[-1]) == ("sensor0.quick.step0", "sensor1.slow.step3")
    assert np.isfinite(block.values).sum() == len(rows)
    assert read(path, channels=["*slow*"])[1].values.tolist() == cycles(range(3), [1])


def test_a_sketch_prints_a_step_index(saved):
    header = "TimeStamp(ms), Pressure(Pa), Humidity(%), Gas resistance(ohm), Status, Gas index\n"
    keys = ("timestamp_since_poweron", "resistance_gassensor", "heater_profile_step_index")
    lines = ("{}, 1e5, 40, {}, B0, {}\n".format(*map(row.get, keys)) for row in kit_rows(3, [0]))
    channels, block = read(saved(header + "".join(lines)))
    assert channels == ("step0", "step1", "step2", "step3")
    assert block.values.tolist() == cycles(range(3), [0])


def test_libsvm_is_a_pattern_table_whose_omitted_features_are_zero(saved):
    path = saved("1;5 1:0.5 2:-3\n2;40 1:2 3:7 \n")
    table = read_pattern_table(path)
    assert table.responses.tolist() == [[0.5, -3, 0], [2, 0, 7]]
    assert table.amounts.tolist() == [[5, 0], [0, 40]]
    with pytest.raises(InputError, match="is a pattern table"):
        read(path)
    with pytest.raises(InputError, match="line 2"):
        read_pattern_table(saved("1 1:0.5 2:3\n2 1:2 oops\n"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"PAR1....", "Parquet.*write_csv"),
        (b"SQLite format 3\0", "SQLite.*-csv"),
        (json.dumps([{"time": 0, "a": 1}] * 3, indent=1).encode(), "JSON.*jq"),
        (gzip.compress(b"\x89HDF"), "HDF5"),
        (gzip.compress(printed("{n},{a}").encode())[:-20], "compressed file is damaged"),
    ],
    ids=range(5),
)
def test_a_format_that_is_not_read_is_named(saved, content, name):
    with pytest.raises(InputError, match=name):
        read(saved(content))


def test_a_stray_cell_in_a_workbook_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "run.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["time", "a"])
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read(path)
    rows = '<table:table-row table:number-rows-repeated="1000000"/><table:table-row>'
    cells = '<table:table-cell table:number-columns-repeated="999"/>'
    cells += '<table:table-cell office:value-type="float" office:value="1"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("content.xml", f'<table:table table:name="a">{rows}{cells}')
    with pytest.raises(InputError, match="row 1,000,001 and column 1,000"):
        read(path)


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "run.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["time", "a"])
        sheet.write_row(1, 0, [0, 5])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read(path)[1].values.tolist() == [[5]]
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match=r"unpacks to .* Save the sheet as CSV"):
        read(path)
