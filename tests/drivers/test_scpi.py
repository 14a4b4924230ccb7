import os
import socket
import termios
import time

import numpy as np
import pytest
import pyvisa

from enose_drivers.notices import Lost
from enose_drivers.scpi.dialects import Keysight34970
from enose_drivers.scpi.settings import ScpiSettings
from enose_drivers.survey import survey
from enose_sim.devices.scpi import KeithleyScanner, SerialScanner
from tests.drivers.hislip import hislip_gateway
from tests.drivers.rig import connected, make_driver, rigged, rigged_model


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
    dialect = Keysight34970(ScpiSettings(resource="scanner", inputs="101:104"))
    ohms, _ = dialect.parse(b"+1.5E+03,+9.90000000E+37,-9.9E+37,+9.91E+37\n")
    np.testing.assert_equal(ohms, [1500, np.inf, -np.inf, np.nan])


def test_an_input_that_no_card_has_is_reported_in_the_scanners_words():
    with rigged("scpi", inputs="401:416") as rig:
        assert "channel number out of range" in rig.notice(Lost).reason


def test_another_dialect_is_refused_by_name():
    with rigged("scpi") as rig:
        rig.emulator.maker_and_model = "KEITHLEY INSTRUMENTS INC.,MODEL DAQ6510"
        assert "DAQ6510" in rig.notice(Lost, "another dialect").reason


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


def test_a_34970a_with_no_flow_control_takes_a_long_setup():
    scattered = ",".join(str(number) for number in range(101, 117, 2))
    with rigged_model("scpi", SerialScanner, inputs=scattered, channels=[]) as rig:
        rig.take()
    assert not rig.all(Lost)
    truth = rig.emulator.array.clean_air(rig.times)[:, ::2]
    np.testing.assert_allclose(rig.values, truth, atol=0.006)


def test_the_emulated_34970a_overflows_if_nobody_waits_for_it():
    with rigged_model("scpi", SerialScanner) as rig:
        manager = pyvisa.ResourceManager("@py")
        with manager.open_resource(rig.emulator.address, baud_rate=57600, timeout=60_000) as port:
            port.write_raw(b"FORM:READ:TIME ON\n" * 8)
            assert "input buffer overflow" in port.query("SYST:ERR?")


@pytest.mark.parametrize(
    ("settings", "flags"),
    [({}, (True, False)), ({"flow_control": "rts_cts"}, (False, True))],
)
def test_the_serial_port_has_the_flow_control_that_was_set(settings, flags):
    with rigged_model("scpi", SerialScanner) as rig:
        table = {key: value for key, value in rig.emulator.table.items() if key != "flow_control"}
        with connected(table, **settings) as other:
            other.take(1)
            port = os.open(rig.emulator.wire.address, os.O_RDWR | os.O_NOCTTY)
            inputs, _, control, *_ = termios.tcgetattr(port)
            os.close(port)
    assert (bool(inputs & termios.IXON), bool(control & termios.CRTSCTS)) == flags


def test_a_wrong_baud_rate_names_the_serial_settings():
    with rigged_model("scpi", SerialScanner, baud=9600, timeout=0.3) as rig:
        assert "`baud`, `parity` and `flow_control`" in rig.notice(Lost).reason


def test_on_rs232_a_scan_that_outlasts_its_session_is_cleared():
    with rigged_model("scpi", SerialScanner, timeout=0.5) as rig:
        rig.take()
        rig.emulator.late_by = 1000
        rig.emulator.inject("late")
        rig.notice(Lost, "no answer")
        rig.take()
    rig.assert_values_belong_to_their_times()


def test_a_scanner_with_no_serial_number_is_warned_of_until_the_config_gives_one():
    with rigged_model("scpi", SerialScanner) as rig:
        nameless, named = (
            survey(make_driver(rig.emulator.table, **settings), 0.01, lambda *_: None)
            for settings in ({}, {"serial_number": "US37001234"})
        )
    assert "`serial_number`" in nameless.cautions[0]
    assert (named.info.identity, named.cautions) == ("HEWLETT-PACKARD 34970A US37001234", [])


def test_a_keithley_2700_is_known_by_its_name_and_scanned_in_its_dialect():
    with rigged_model("scpi", KeithleyScanner, inputs="105,101:102,120", channels=[]) as rig:
        rig.take()
    assert not rig.all(Lost)
    resistance = rig.emulator.array.resistance
    np.testing.assert_allclose(rig.values[:, :3] / resistance[[4, 0, 1]], 1, atol=0.004)
    assert np.isposinf(rig.values[:, 3]).all()


def test_a_hislip_link_that_drops_is_opened_again():
    with rigged("scpi") as rig, hislip_gateway(rig.emulator.wire.port) as gateway:
        with connected(rig.emulator.table, rig.emulator, resource=gateway.resource) as through:
            through.take()
            gateway.drop_next_query.set()
            assert "dropped" in through.notice(Lost, "no answer").reason
            through.take()
        through.assert_values_belong_to_their_times()


def test_the_value_error_of_an_unplugged_usb_instrument_is_a_lost_link():
    def unplugged(_):
        raise ValueError("[Errno 19] No such device (it may have been disconnected)")

    with rigged("scpi") as rig:
        rig.take()
        rig.connection.driver._scanner.write_raw = unplugged
        assert "No such device" in rig.notice(Lost, "no answer").reason
        rig.take()


def test_a_gpib_link_that_cannot_open_names_the_extra():
    # No such board can exist, so nothing is opened on a host that has the extra.
    with connected({"driver": "scpi", "inputs": "101"}, resource="GPIB::no::such::board") as rig:
        assert 'pip install ".[visa]"' in rig.notice(Lost).reason
