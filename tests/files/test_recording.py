import numpy as np
import pytest

from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError
from enose_drivers.block import Stage


def rows(count, line):
    return "".join(line(n) + "\n" for n in range(count))


def test_only_gas_sensors_are_channels(saved):
    header = ",Tick,elapsed_ms,MQ-2,NO,Gas,Temp_F,RH %,Heater V,Pressure,Battery,CO [ppm],Who\n"
    body = rows(12, lambda n: f"{n},{n + 7},{n * 250},{n % 3},5,6,212,40,5,1013,3.7,0,me")
    recording = open_recording(saved(header + body))
    block = recording.read()
    assert recording.channels == ("MQ-2", "NO", "Gas")
    assert (block.times[1], block.temperature[0], block.humidity[0]) == (0.25, 100, 40)
    reasons = {str(column): column.why for column in recording.columns if column.role == "ignore"}
    assert reasons["Tick"] == "a counter"
    assert reasons["Who"] == "text"


def test_the_user_sets_roles_units_types_and_channels(saved):
    path = saved("x,temp1,a1,a2,b1,wet\n0,1,2,3,4,50\n2,1,2,3,4,50\n")
    options = ReadOptions(
        roles={"#1": "time", "TEMP*": "channel", "wet": "humidity"},
        units={"*": "Ohms", "x": "min"},
        types={"a*": "film"},
        channels=("temp1", "a*"),
    )
    recording = open_recording(path, options)
    assert (recording.channels, recording.unit) == (("temp1", "a1", "a2"), "ohm")
    assert [column.type for column in recording.columns[1:4]] == [None, "film", "film"]
    assert recording.read().times.tolist() == [0, 120]
    with pytest.raises(InputError, match=r"no channel c\*"):
        open_recording(path, ReadOptions(channels=("c*",)))


def test_with_no_time_the_rate_is_asked_for(saved):
    path = saved(",count,s_0,s_1\n0,0,5.5,6\n1,1,5.6,6\n")
    with pytest.raises(InputError, match="--rate"):
        open_recording(path)
    block = open_recording(path, ReadOptions(rate=4)).read()
    assert (block.times.tolist(), block.values.tolist()) == ([0, 0.25], [[5.5, 6], [5.6, 6]])


@pytest.mark.parametrize("separator", [",", "   "])
def test_with_no_header_a_rising_first_column_is_time(saved, separator):
    body = rows(5, lambda n: separator.join([f"{0.5 + n / 4}", "700", "31"]))
    recording = open_recording(saved("Board ready\n31\n" + body))
    assert recording.channels == ("ch1", "ch2")
    assert recording.read().times.tolist() == [0.5, 0.75, 1, 1.25, 1.5]


@pytest.mark.parametrize("header", ["#header:timestamp,a,b", "# time,a,b"])
def test_a_header_may_be_a_comment(saved, header):
    above = '#version,1,\n#about,"{""id"":1}",\n#base|x,1.0,2.0\n'
    text = f"{above}{header}\n0,1,2\n#base|x,7,7\n1,3,4\n"
    recording = open_recording(saved(text))
    assert (recording.channels, recording.read().values.tolist()) == (("a", "b"), [[1, 2], [3, 4]])


def test_a_row_of_units_counts(saved):
    recording = open_recording(saved("time,a,b\nms,kΩ,kΩ\n0,1,2\n500,3,4\n"))
    assert (recording.unit, recording.read().times.tolist()) == ("kohm", [0, 0.5])


def test_a_cyranose_flag_gives_the_stage(saved):
    title = '"PCNose+ Sensor Values"\n"2/3/2026","9:5 AM"\n"Time","","Therm1 [volts]","Flag","S1"\n'
    body = "".join(f"{n}.0, 0, 1.2, {flag}, 4.5\n" for n, flag in enumerate([0, 1, 3, 6, 7]))
    recording = open_recording(saved(title + body))
    stages = [Stage.PURGE, Stage.REFERENCE, Stage.SAMPLE, Stage.PURGE, Stage.PURGE]
    assert (recording.channels, recording.read().stages.tolist()) == (("S1",), stages)


def test_a_stage_is_a_word_and_never_a_guessed_number(saved):
    words = open_recording(saved("time,a,stage\n0,1,Baseline\n1,1,sample\n")).read()
    assert words.stages.tolist() == [Stage.REFERENCE, Stage.SAMPLE]
    assert open_recording(saved("time,a,stage\n0,1,1\n1,1,2\n")).read().stages is None


def test_a_sentinel_is_no_value(saved):
    path = saved(
        "time,a\n0,4294967295\n1,-9999\n2,9.91e37\n3,n/a\n4,65535\n5,fail\n6,-9.9e37\n7,8\n"
    )
    values = open_recording(path, ReadOptions(missing=("65535", "fail"))).read().values[:, 0]
    np.testing.assert_array_equal(values, [*[np.nan] * 6, -np.inf, 8])


def test_a_few_damaged_lines_are_reported_and_never_misread(saved, caplog):
    text = "time,a,b\n" + rows(50, lambda n: f"{n},1200,1300")
    text = text.replace("20,1200,1300", "20,12").replace("30,1200", "30,12x0") + "50,120"
    block = open_recording(saved(text)).read()
    assert len(block) == 49
    assert np.isnan(block.values).sum() == 1
    assert set(block.values[np.isfinite(block.values)]) == {1200, 1300}
    assert "3 damaged" in caplog.text
    assert "line 22" in caplog.text


def test_a_quoted_file_that_was_cut(saved, capfd):
    assert len(open_recording(saved('"time","a","b"\n"0","1","2"\n"1","')).read()) == 1
    assert "panicked" not in capfd.readouterr().err


def test_much_damage_is_refused_with_its_first_place(saved):
    with pytest.raises(InputError, match="line 2: has 3 cells"):
        open_recording(saved("time,a\n" + rows(50, lambda n: f"{n},12,5"))).read()


def test_odd_times_are_kept_and_reported_once(saved, caplog):
    times = [0, 1, 2, 3, 3, 4, 60, 61, 5, 6]
    recording = open_recording(saved("time,a\n" + "".join(f"{time},1\n" for time in times)))
    assert recording.read().times.tolist() == recording.read().times.tolist() == times
    assert [message.split(": ")[1] for message in caplog.messages] == [
        "time has a gap once from 4 to 60 s",
        "time repeats once at 3 s",
        "time goes back once from 61 to 5 s",
    ]


def test_a_long_recording_comes_in_bounded_blocks(saved):
    line = ",".join(["1234.56789"] * 30)
    header = ",".join(["time", *(f"s{n}" for n in range(30))]) + "\n"
    recording = open_recording(saved(header + rows(40_000, lambda n: f"{n},{line}")))
    sizes = [len(block) for block in recording.blocks()]
    assert sum(sizes) == 40_000
    assert max(sizes) < 15_000


def test_a_header_that_names_too_few_columns_can_be_set_aside(saved):
    text = "Time (seconds), sensor readings (8 channels)\n" + rows(
        20, lambda n: f"{n / 4}" + " 7.5" * 8
    )
    with pytest.raises(InputError, match=r"line 2: has 9 cells.*put # before"):
        open_recording(saved(text))
    assert len(open_recording(saved("#" + text)).channels) == 8


@pytest.mark.parametrize("sentinel", [65535, -1, -999, -9999])
@pytest.mark.parametrize("level", [0.4, 300, 40_000])
def test_a_sentinel_far_from_the_other_values_needs_no_option(saved, sentinel, level):
    values = [sentinel if n in (0, 17) else level * (1 + n / 100) for n in range(30)]
    block = open_recording(saved("time,a\n" + rows(30, lambda n: f"{n},{values[n]}"))).read()
    assert np.flatnonzero(np.isnan(block.values)).tolist() == [0, 17]


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 0, 1, -1, 0],
        [-0.4, -0.6, -0.8, -1, -0.7],
        [65_000, 65_300, 65_535, 65_200],
        [70_000, 70_001, 65_535, 60_000, 60_001],
        [900, 901, 65_535, 65_535, 65_535, 65_535, 902],
    ],
)
def test_such_a_number_may_be_a_reading(saved, values):
    path = saved("time,a\n" + rows(len(values), lambda n: f"{n},{values[n]}"))
    assert open_recording(path).read().values[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"units": {"tmie": "ms"}}, r"no column tmie for --unit. Did you mean time\?"),
        ({"roles": {"mq-2": "ignore"}}, r"--role. Did you mean MQ2\?"),
        ({"types": {"x*": "film"}}, "--sensor-type. It can name time, MQ2"),
        ({"units": {"#3": "V"}}, "no column #3"),
    ],
)
def test_a_setting_that_names_no_column_is_refused(saved, settings, message):
    with pytest.raises(InputError, match=message):
        open_recording(saved("time,MQ2\n0,1\n"), ReadOptions(**settings))
