from datetime import UTC, datetime

import pytest

from enose_daemon.files.options import ReadOptions
from enose_daemon.files.recording import open_recording
from enose_daemon.types.errors import InputError

MOMENT = datetime(2026, 3, 24, 14, 5, 7, tzinfo=UTC).timestamp()


@pytest.fixture
def times_in(saved):
    def read(*cells, header="time", **options):
        path = saved(f"{header};a\n" + "".join(f"{cell};1\n" for cell in cells))
        return open_recording(path, ReadOptions(**options)).read().times.tolist()

    return read


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-24T14:05:07",
        "2026-03-24T14:05:07.000Z",
        "2026-03-24 15:35:07+01:30",
        "2026-03-24 10:35:07 -0330",
        "2026/03/24 14:05:07",
        "24/03/2026 14:05:07",
        "3/24/2026 2:05:07 PM",
        "3/24/26 14:05:07",
        "24.03.2026 14:05:07,0",
        "24 Mar 2026 14:05:07",
        "24-Mar-26 14:05:07",
        "March 24, 2026 2:05:07 pm",
        "Tue Mar 24 14:05:07 2026",
        "20260324140507",
        "20260324_140507",
        "2026-03-24_14-05-07",
        "2026-03-24 14:05:07:000",
        "Tue, 24 Mar 2026 14:05:07 GMT",
    ],
)
def test_spellings_of_one_moment(times_in, cell):
    assert times_in(cell) == [MOMENT]


def test_date_and_time_may_be_two_columns(times_in):
    assert times_in("24.03.2026;14:05:07", header="Date;Time") == [MOMENT]


def test_a_doubtful_date_needs_the_option_or_a_later_day(times_in):
    with pytest.raises(InputError, match=r"line 2.*03/04/2026.*--dates"):
        times_in("03/04/2026 10:00")
    april, march = (times_in("03/04/2026 10:00", dates=d)[0] for d in ("day-first", "month-first"))
    assert april - march == 30 * 86_400
    assert times_in("03/04/2026 10:00", "03/13/2026 10:00")[0] == march


def test_a_day_that_does_not_exist_is_reported(times_in, caplog):
    assert times_in("2026-02-30 10:00", "2026-03-24 14:05:07") == [MOMENT]
    assert "'2026-02-30 10:00' is not a date" in caplog.text


def test_times_of_day_go_on_past_midnight(times_in):
    assert times_in("23:59:59", "00:00:00", "00:00:01.5") == [86_399, 86_400, 86_401.5]


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("Time (ms)", 1.5),
        ("millis", 1.5),
        ("timeMs", 1.5),
        ("t_us", 0.0015),
        ("time [min]", 90_000),
        ("Zeit", 1500),
    ],
)
def test_the_unit_comes_from_the_name(times_in, header, seconds):
    assert times_in(0, 1500, header=header) == [0, seconds]


def test_milliseconds_since_1970_are_known_by_their_size(times_in):
    assert times_in(int(MOMENT * 1000), int(MOMENT * 1000) + 500) == [MOMENT, MOMENT + 0.5]


def test_a_spreadsheet_date_needs_its_unit(times_in):
    cells = [f"{(MOMENT + n) / 86_400 + 25_569:.10f}" for n in range(2)]
    with pytest.raises(InputError, match="time=serial"):
        times_in(*cells)
    assert times_in(*cells, units={"time": "serial"}) == [MOMENT, MOMENT + 1]


def test_whole_steps_with_no_header_need_their_unit(saved):
    path = saved("1000,5\n1250,5\n1500,5\n")
    with pytest.raises(InputError, match="time=ms"):
        open_recording(path)
    assert open_recording(path, ReadOptions(units={"time": "ms"})).span() == (1, 1.5)


@pytest.mark.parametrize("cells", ["24/03/2026;14.05.07", "20260324;140507", "46105;14:05:07"])
def test_a_date_column_shows_that_the_other_is_a_clock(times_in, cells):
    assert times_in(cells, header="Date;Time") == [MOMENT]


@pytest.mark.parametrize(
    ("header", "cell"),
    [("time", "14:30.0"), ("Time (mm:ss)", "14:30"), ("time", "0 days 00:14:30"), ("t", "870 s")],
)
def test_spellings_of_an_elapsed_time(times_in, header, cell):
    assert times_in(cell, cell.replace("30", "31").replace("70", "71"), header=header) == [870, 871]


def test_steps_that_look_like_milliseconds_are_reported(times_in, caplog):
    assert times_in(0, 300, 600) == [0, 300, 600]
    assert not caplog.text
    assert times_in(3, 1004, 2005) == [3, 1004, 2005]
    assert "--unit 'time=ms'" in caplog.text


def test_an_unknown_spelling_is_refused_with_the_way_out(times_in):
    with pytest.raises(InputError, match=r"'noon' is no time.*--rate"):
        times_in("noon")
