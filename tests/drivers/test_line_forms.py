"""What common sketches print, through the driver's parser and the reader of captures."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose_daemon.files.blocks import join_blocks
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_drivers.contract import DeviceError
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings

VALUES = [[400 + n * 5 % 7, 90 + n * 2 % 5] for n in range(12)]


def printed(form, values=VALUES):
    rows = enumerate(values)
    return "".join(form.format(n=n, ms=n * 1000, a=a, b=b) + "\n" for n, (a, b) in rows)


def heard(text, columns=("a", "b"), **keys):
    """The samples of a board whose lines arrive one by one, or None if there are none."""
    parser = LineParser(LinesSettings(port="-", columns=columns, **keys), lambda _: None)
    lines = f"\n{text}".encode().splitlines(keepends=True)
    blocks = [block for now, line in enumerate(lines) if (block := parser.feed(line, now))]
    return join_blocks(blocks) if blocks else None


@pytest.mark.parametrize(
    "text",
    [
        printed("B:{b},A:{a}"),
        printed("a: {a}\nb: {b}"),
        "b: 7\n" + printed("a: {a}\nother: 3\nb: {b}"),
        "Temp:20,Hum:40\n" + printed("a:{a},b:{b}\nTemp:20,Hum:40"),
        printed('{{"a": {a}, "extra": [1, 2], "b": {b}}}'),
        printed("a:{a}.0ppm    b:{b}ppm"),
        printed("[{a}, {b}]"),
        "Zero kept - a: 1, b: 2\n" + printed("{a},{b}") + "Zero kept - a: 1, b: 2\n" * 4,
        printed("{a},{b}") + "a: 1, b: 2\n",
        printed("a={a} b={b}") + "1,2\n",
    ],
    ids=range(10),
)
def test_values_go_by_name_and_messages_are_no_samples(text):
    assert heard(text).values.tolist() == VALUES


def test_a_lost_line_is_a_failed_read_and_shifts_nothing():
    lines = printed("a: {a}\nb: {b}").splitlines(keepends=True)
    del lines[6]
    expected = np.array(VALUES, float)
    expected[3, 0] = np.nan
    np.testing.assert_array_equal(heard("".join(lines)).values, expected)


def test_other_names_go_by_place_only_if_a_sample_is_one_line():
    assert heard(printed("MQ2:{a},MQ3:{b}")).values.tolist() == VALUES[1:]
    assert heard(printed("MQ2:{a},MQ3:{b}\nMQ4:1,MQ5:2")) is None
    assert heard(printed("MQ2:{a},Temp:20")) is None
    assert heard(printed("b:{b}\na:{a}"), ["a"]).values.ravel().tolist() == [a for a, _ in VALUES]


@pytest.mark.parametrize("climate", [["temperature", "humidity"], ["Temp", "Hum"]])
def test_climate_is_known_by_its_usual_names(climate):
    block = heard(printed("a:{a},b:{b}\nTemp: 68 °F, Hum: 41 %"), ["a", "b", *climate])
    assert (block.values.tolist(), block.temperature[0], block.humidity[0]) == (VALUES, 20, 41)


@pytest.mark.parametrize(
    ("clock", "first"),
    [("1970-01-02 00:00:{n:02}", 86_400), ("13/01/1970 00:00:{n:02}", 12 * 86_400)],
)
def test_a_timestamp_is_read_whole(clock, first):
    block = heard(printed(clock + ",{a},{b}"), ["time", "a", "b"])
    assert block.times.tolist() == list(range(first, first + 12))


def test_a_time_of_day_passes_midnight_and_a_doubtful_date_needs_the_key():
    block = heard("23:59:59,1\n00:00:00,1\n00:00:01,1\n", ["time", "a"])
    assert block.times.tolist() == [86_399, 86_400, 86_401]
    text = printed("02/01/1970 00:00:{n:02},{a}")
    assert heard(text, ["time", "a"]) is None
    assert heard(text, ["time", "a"], dates="day-first").times[0] == 86_400


def test_a_sensor_that_fails_for_long_never_reads_minus_one():
    block = heard(printed("{a},{b}") + "-1,91\n" * 200)
    assert np.isnan(block.values[12:, 0]).all()


def test_a_converter_held_at_its_top_is_a_reading():
    assert heard(printed("{a},{b}") + "65535,91\n" * 6).values[-1].tolist() == [65535, 91]


def test_a_header_in_another_order_is_an_error():
    with pytest.raises(DeviceError, match="header has b, a"):
        heard("b,a\n" + printed("{b},{a}"))


def test_heater_steps_of_several_sensors_are_one_sample():
    lines = [
        f"{n * 3 + step},{sensor},{step},{100 * sensor + 10 * step + n},{20 + sensor}\n"
        for n in range(4)
        for step in range(3)
        for sensor in (1, 2)
    ]
    columns = ["time", "sensor", "step", "gas", "temperature"]
    block = heard("".join(lines[2:]), columns, steps=3, sensors=["1", "2"])
    assert block.values[0].tolist() == [101, 111, 121, 201, 211, 221]
    assert (block.times.tolist(), block.temperature[0]) == ([5, 8, 11], 21.5)
    alone = heard("".join(lines), columns, steps=3, sensors=["2"])
    assert alone.values[0].tolist() == [200, 210, 220]


FORMS = {
    "{n},{a},{b}": {},
    "{n};{a};{b}": {"separator": ";"},
    "2026-04-05T10:00:{n:02}Z,{a},{b}": {},
    "10:00:{n:02}.500 -> {a},{b}": {},
    "10:00:{n:02}.500 -> b={b} a={a}": {},
    "time: {ms} ms | b: {b} | a: {a}": {},
    "time:{n}\na:{a}\nb:{b}": {},
    '{{"time": {n}, "a": "{a}", "b": "{b}"}}': {},
    "At {n} a is {a} and b is {b}": {"line_patterns": ["At {time} a is {a} and b is {b}"]},
}
FAILED = ["nan", "ovf", "-1", "-999", "-200", "-127", "4294967295", "err"]
MESSAGES = ["Heating...", "", "-----", "Stored zero - a: 1, b: 2"]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    form=st.sampled_from(list(FORMS)),
    values=st.lists(st.tuples(*[st.integers(300, 330)] * 2), min_size=20, max_size=30),
    failures=st.dictionaries(st.integers(3, 19), st.sampled_from(FAILED), max_size=4),
    messages=st.dictionaries(st.integers(0, 19), st.sampled_from(MESSAGES), max_size=3),
)
def test_a_capture_and_the_driver_read_the_same_lines_alike(
    tmp_path_factory, form, values, failures, messages
):
    text = "".join(
        (f"{messages[n]}\n" if n in messages else "")
        + form.format(n=n, ms=n * 1000, a=failures.get(n, a), b=b)
        + "\n"
        for n, (a, b) in enumerate(values)
    )
    (path := tmp_path_factory.getbasetemp() / "capture.txt").write_text(text)
    options = ReadOptions(line_patterns=FORMS[form].get("line_patterns", ()))
    recording = open_recording(path, options)
    saved, live = recording.read(), heard(text, ["time", "a", "b"], **FORMS[form])
    np.testing.assert_array_equal(saved.values[:, np.argsort(recording.channels)], live.values)
    np.testing.assert_array_equal(saved.times, live.times)
    assert np.flatnonzero(~np.isfinite(live.values[:, 0])).tolist() == sorted(failures)
