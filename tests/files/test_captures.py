"""What boards print, as terminals and scripts save it."""

import numpy as np
import pytest

from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError

VALUES = [[300 + n * 7 % 5, 512 + n * 3 % 4] for n in range(30)]
BOOT = "rst:0x1 (POWERON),boot:0x13\nclk:0x00,q:0x00,d:0x00,cs:0x00\nmode:DIO, div:1\nHeating...\n"


def printed(form):
    rows = enumerate(VALUES)
    return "".join(form.format(n=n, ms=n * 1000, a=a, b=b) + "\n" for n, (a, b) in rows)


def assert_read(path, channels=("a", "b")):
    recording = open_recording(path)
    block = recording.read()
    assert (recording.channels, block.values.tolist()) == (channels, VALUES)
    np.testing.assert_allclose(block.times - block.times[0], range(len(VALUES)))


@pytest.mark.parametrize(
    "form",
    [
        "12:00:{n:02}.250 -> {a},{b}",
        "12:00:{n:02}.250 > {a}\t{b}",
        "[2026-01-05 12:00:{n:02}] {a} {b}",
        "12:00:{n:02}.250 -> {ms},{a},{b}",
        "{n},{n}.5,{a},{b}",
        "[{n}, {a}, {b}]",
        "b'{n},{a},{b}\\r\\n'",
        "{n},{a},{b},gas",
    ],
)
@pytest.mark.parametrize("above", ["", BOOT])
def test_with_no_names(saved, form, above):
    assert_read(saved(above + printed(form)), ("ch1", "ch2"))


@pytest.mark.parametrize(
    "text",
    [
        "12:00:00.1 -> Ready\n12:00:00.1 -> a,b\n" + printed("12:00:{n:02}.2 -> {a},{b}"),
        "R0 = 10.2\n" + printed("12:00:{n:02}.2 -> a: {a}, b: {b}, Temp: 21.5 C"),
        printed("t={n} a={a} b={b}"),
        printed("Time: {ms} ms | a: {a} mV | b: {b} mV | Fan: on"),
        printed("time: {n}\na: {a}\nb: {b}\n-----"),
        '"time,a,b"\n' + printed('"{n},{a},{b}"'),
        "time,a,b;;\n" + printed("{n},{a},{b};;"),
        "time,a,b\n" + printed("{n},{a} mV,{b}mV"),
        "time [s] a [V] b [V]\n" + printed("{n} {a} {b}"),
        '"time" "a" "b"\n' + "".join(f'"{n + 1}" {n} {a} {b}\n' for n, (a, b) in enumerate(VALUES)),
        BOOT + "time,a,b\n" + BOOT + printed("{n},{a},{b}"),
        "time,a,b\nWarming up\n" + printed("{n},{a},{b}") + BOOT + "~~time,a,b\n",
        b"\xff\xfe\x00\x80\x13\ntime,a,b\n" + printed("{n},{a},{b}").encode(),
        "\0time,a,b\n" + printed("{n},{a},{b}"),
        "time,a,b,ok,Sensor ID,is_open,Error Code\n" + printed("{n},{a},{b},1,77,0,0"),
    ],
    ids=range(15),
)
def test_with_names(saved, text):
    assert_read(saved(text))


def test_pandas_numbers_columns_that_have_no_names(saved):
    assert_read(saved(",0,1,2\n" + printed("{n},{n}.5,{a},{b}")), ("ch1", "ch2"))


def test_a_name_that_a_line_lacks_is_a_failed_read(saved):
    path = saved("b:9\n" + printed("a:{a},b:{b}") + "b:7\n")  # it starts inside a sample
    values = open_recording(path, ReadOptions(rate=1)).read().values
    np.testing.assert_array_equal(values, [*VALUES, [np.nan, 7]])


def test_a_number_that_the_end_of_the_file_cut_is_left_out(saved, caplog):
    text = "time,a,b\n" + printed("{n},{a},{b}")
    assert_read(saved(text + "30,300,51"))
    assert "line 32: the file ends inside a number" in caplog.text
    assert_read(saved(text.rstrip()))


def test_a_second_header_in_another_order_is_refused(saved):
    path = saved("time,a,b\n" + printed("{n},{a},{b}") + "time,b,a\n" + printed("{n},{b},{a}"))
    with pytest.raises(InputError, match="line 32: the columns change"):
        open_recording(path).read()


def test_a_sensor_that_starts_with_words_is_still_a_channel(saved):
    lines = [f"{n},5,{'wait' if n < 10 else 7}\n" for n in range(600)]
    recording = open_recording(saved("time,a,b\n" + "".join(lines)))
    assert np.isnan(recording.read().values).sum(axis=0).tolist() == [0, 10]


@pytest.mark.parametrize("noise", [0, 0.4])
def test_a_rising_sensor_is_not_taken_for_time(saved, noise):
    values = [[(0 if noise else 400) + 2 * n + noise * (n % 2), 512] for n in range(30)]
    path = saved("".join(f"{a},{b}\n" for a, b in values))
    with pytest.raises(InputError, match=r"--rate.*--role '#1=time'"):
        open_recording(path)
    assert open_recording(path, ReadOptions(rate=1)).read().values.tolist() == values
    assert open_recording(path, ReadOptions(roles={"#1": "time"})).channels == ("ch1",)


def test_a_clock_may_jitter_and_have_a_gap(saved):
    times = [n + n % 2 / 100 + 60 * (n > 9) for n in range(30)]
    path = saved("".join(f"{time},300\n" for time in times))
    assert open_recording(path).read().times.tolist() == times


@pytest.mark.parametrize(
    ("chatter", "separator"),
    [
        ("Gas logger, v1.2, starting\n", ","),
        ("BME680 found, SGP30 found, ready\n", ","),
        ("Gas sensor ready\n", " "),
        ("Warming up sensors...\n", " "),
    ],
)
def test_chatter_as_wide_as_the_data_is_no_header(saved, chatter, separator):
    header, body = (text.replace(",", separator) for text in ("time,a,b\n", printed("{n},{a},{b}")))
    assert_read(saved(chatter + body), ("ch1", "ch2"))
    assert_read(saved(chatter + header + body))
    assert_read(saved(header + chatter + body))


def test_a_header_stands_among_unfamiliar_chatter(saved):
    assert_read(saved("time,a,b\nGuten Tag, Nase, bereit\n" + printed("{n},{a},{b}")))
    path = saved("Nase, bereit\nMoment\na,b\n" + printed("{a},{b}"))
    assert open_recording(path, ReadOptions(rate=1)).channels == ("a", "b")


def test_a_header_may_have_a_word_of_chatter(saved):
    path = saved("mq2,mq3,ok\n" + printed("{a},{b},1"))
    assert open_recording(path, ReadOptions(rate=1)).channels == ("mq2", "mq3")


def test_a_few_numbered_columns_are_a_header_unless_they_could_be_a_sample(saved):
    assert_read(saved("0,1,2\n" + printed("{n},{a},{b}")), ("ch1", "ch2"))
    with pytest.raises(InputError, match=r"line 1: may number the columns.*Put #"):
        open_recording(saved("0,1,2\n1,2,2\n2,1,3\n"))


@pytest.mark.parametrize("stamp", ["2026-01-05 12:00:{n:02}\t", "12:00:{n:02}.250\t"])
def test_a_tab_may_follow_the_terminals_clock(saved, stamp):
    start = stamp.format(n=0)
    assert_read(saved(f"{start}Ready\n{start}\n{start}a,b\n" + printed(stamp + "{a},{b}")))
    assert_read(saved(printed(stamp + "a: {a}, b: {b}")))
    assert_read(saved(printed(stamp + "{ms},{a},{b}")), ("ch1", "ch2"))


def test_one_comma_after_a_tab_may_be_a_decimal_mark(saved):
    body = printed("12:00:{n:02}\t{a},5")
    assert open_recording(saved("time\ta\n" + body)).read().values[0].tolist() == [300.5]
    with pytest.raises(InputError, match=r"two values or one.*--decimal"):
        open_recording(saved(body))
    for decimal, first in {"point": [300, 5], "comma": [300.5]}.items():
        block = open_recording(saved(body), ReadOptions(decimal=decimal)).read()
        assert block.values[0].tolist() == first
