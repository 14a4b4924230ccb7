import socket
import threading

import numpy as np
import pytest

from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.notices import Lost
from tests.drivers.rig import connected, rigged


def parse(text, columns=("time", "a", "b"), **settings):
    rejected = []
    parser = LineParser(LinesSettings(port="-", columns=columns, **settings), rejected.append)
    return parser.feed(b"\n" + text, now=100.0), rejected


def test_a_smell_inspector():
    sample = b"start;" + b";".join(b"%d.5" % n for n in range(64)) + b";24.5;41.25\r\n"
    columns = ["-", "CH1..CH64", "Temperature", "Humidity"]
    block, rejected = parse(b"start;Error init ADC\r\n" + 2 * sample, columns, separator=";")
    assert block.values.tolist() == 2 * [[n + 0.5 for n in range(64)]]
    assert (block.temperature[0], block.humidity[0]) == (24.5, 41.25)
    assert block.times[0] < block.times[1] == 100
    assert rejected == [b"start;Error init ADC"]


@pytest.mark.parametrize(
    ("line", "settings"),
    [
        (b"2,3.5,4\n", {}),
        (b" 2 , 3.5 , 4 ,\r", {}),
        (b"2\t3.5\t4\r\n", {"separator": "\t"}),
        (b"  2   3.5\t4 \n", {"separator": " "}),
        (b"t:2,a:3.5,b=4\n", {}),
        (b"2000,3.5,4\n", {"time_unit": "ms"}),
    ],
)
def test_the_ways_that_boards_print(line, settings):
    block, rejected = parse(line, **settings)
    assert (block.times.tolist(), block.values.tolist(), rejected) == ([2], [[3.5, 4]], [])


def test_a_failed_read_is_no_value():
    block, _ = parse(b"1,nan,,ovf,4294967295,7,ovf\n", ["time", "s1..s5", "humidity"])
    assert np.isnan(block.humidity[0])
    np.testing.assert_equal(block.values, [[np.nan, np.nan, np.inf, np.nan, 7]])


def test_a_sentinel_never_blanks_the_time():
    block, _ = parse(b"0,0,5\n", failed_reads=[0])
    assert block.times.tolist() == [0]
    np.testing.assert_equal(block.values, [[np.nan, 5]])


def test_a_stage_column_travels_with_the_samples():
    block, rejected = parse(b"1,5\n0,6\n2,7\n3,8\n", ["stage", "a"])
    assert (block.stages.tolist(), rejected) == ([1, 0, 2], [b"3,8"])


def test_the_tail_of_a_line_at_the_start_is_never_a_sample():
    parser = LineParser(LinesSettings(port="-", columns=["a", "b"]), pytest.fail)
    assert parser.feed(b"5,200\n1005,200\n10", 0).values.tolist() == [[1005, 200]]


@pytest.mark.parametrize("misprint", [b"1314", b"4"])
def test_a_time_spoilt_by_a_cut_is_dropped(misprint):
    block, rejected = parse(b"10,1,1\n11,1,1\n12,1,1\n" + misprint + b",9,9\n15,1,1\n16,1,1\n")
    assert block.times.tolist() == [10, 11, 12, 15, 16]
    assert rejected == [misprint + b",9,9"]


@pytest.mark.parametrize(
    "times", [[10, 11, 12, 0, 1, 2], [10, 11, 12, 90, 91, 92], [1, 1, 2, 2, 3]]
)
def test_a_real_jump_in_time_is_kept(times):
    block, rejected = parse(b"".join(b"%d,1,1\n" % time for time in times))
    assert (block.times.tolist(), rejected) == (times, [])


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (["time", "humidity"], "none of them is a gas channel"),
        (["s1..s3", "S2"], "s2 is named twice"),
        (["s9..s1"], "runs backwards"),
        (["s1..s999999999"], "more than 4096"),
    ],
)
def test_bad_columns_are_refused(columns, cause):
    with pytest.raises(ValueError, match=cause):
        LinesSettings(port="-", columns=columns)


def test_columns_that_do_not_fit_the_board_get_the_remedy():
    with rigged("lines", columns=["time", "s1..s16"], timeout=0.3) as rig:
        rig.notice(Lost, "has 19 cells, and `columns` lists 17")


def test_a_bridge_that_sends_a_backlog_and_hangs_up_loses_only_its_first_line():
    with socket.create_server(("127.0.0.1", 0)) as bridge:

        def send():
            with bridge.accept()[0] as client:
                client.sendall(b"".join(b"%d,5\n" % time for time in range(5000)))

        (sender := threading.Thread(target=send)).start()
        port = f"socket://127.0.0.1:{bridge.getsockname()[1]}"
        with connected({"driver": "lines", "port": port, "columns": ["time", "a"]}) as rig:
            rig.notice(Lost)
        sender.join()
    assert rig.times.tolist() == list(range(1, 5000))
