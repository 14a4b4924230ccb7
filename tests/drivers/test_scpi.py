import socket
import time

import numpy as np
import pytest

from enose_drivers.notices import Lost
from enose_drivers.scpi.scan import parse_scan
from tests.drivers.rig import connected, make_driver, rigged


def test_names_follow_the_inputs_as_written_though_the_scanner_sorts_them():
    with rigged("scpi", inputs="105,101:102", channels=["e", "a", "b"]) as rig:
        rig.take()
    truth = rig.emulator.array.clean_air(rig.times)[:, [4, 0, 1]]
    np.testing.assert_allclose(rig.values, truth, atol=0.006)


def test_without_stamps_a_scan_has_the_hosts_monotonic_time():
    before = time.monotonic()
    with rigged("scpi", inputs="116:117", channels=[], timestamps=False, interval=0.01) as rig:
        rig.take()
    assert rig.connection.info.channels == ("ch116", "ch117")
    assert before < rig.times[0] < rig.times[-1] < time.monotonic()
    assert rig.values[:, 0] == pytest.approx(rig.emulator.array.resistance[15], rel=0.004)
    assert np.isposinf(rig.values[:, 1]).all()


def test_without_stamps_a_late_reply_is_still_never_used(impatient):
    with rigged("scpi", timestamps=False, timeout=0.2) as rig:
        rig.take()
        rig.emulator.late_by = 0.4
        rig.emulator.inject("late")
        rig.notice(Lost, "no answer")
        rig.take()
    assert rig.emulator.wire.connections >= 2


def test_an_overload_and_a_failed_reading_are_not_numbers():
    ohms, _ = parse_scan(b"+1.5E+03,+9.90000000E+37,-9.9E+37,+9.91E+37\n", [1, 2, 3, 4], False)
    np.testing.assert_equal(ohms, [1500, np.inf, -np.inf, np.nan])


def test_an_input_that_no_card_has_is_reported_in_the_scanners_words():
    with rigged("scpi", inputs="401:416") as rig:
        assert "channel number out of range" in rig.notice(Lost).reason


def test_another_dialect_is_refused_by_name():
    with rigged("scpi") as rig:
        rig.emulator.maker_and_model = "KEITHLEY INSTRUMENTS INC.,MODEL 2700"
        assert "MODEL 2700" in rig.notice(Lost, "another dialect").reason


def test_a_refused_port_and_a_bad_resource_get_their_remedies():
    table = {"driver": "scpi", "inputs": "101", "timeout": 0.5}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        resource = f"TCPIP::127.0.0.1::{closed.getsockname()[1]}::SOCKET"
        with connected(table, resource=resource) as rig:
            assert "Check its power and address" in rig.notice(Lost).reason
    with connected(table, resource="scanner") as rig:
        assert "Check `resource`" in rig.notice(Lost).reason


@pytest.mark.parametrize("inputs", ["101;*RST", "116:101", "101:216", "101,101", ""])
def test_a_bad_list_of_inputs_is_refused(inputs):
    with pytest.raises(ValueError, match=r"inputs|range"):
        make_driver({"driver": "scpi", "resource": "scanner", "inputs": inputs})
