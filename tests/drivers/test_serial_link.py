import os
import socket
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import serial
from serial.rfc2217 import PortManager
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from enose_drivers.contract import DeviceError
from enose_drivers.notices import Connected, Gap, Lost
from enose_sim.serving import serve
from tests.drivers.rig import connected, make_driver, rigged

BOARD = {"driver": "lines", "columns": ["a"]}


def refusal(table, **settings):
    driver = make_driver(table, **settings)
    with pytest.raises(DeviceError) as caught:
        driver.open()
    driver.close()
    return str(caught.value)


@contextmanager
def unprivileged():
    """Root may open any file."""
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def list_as_usb(monkeypatch, serial_numbers):
    """A pseudo-terminal is on no USB bus, so the system's list of adapters is stood in for."""

    def comports():
        for emulator, serial_number in serial_numbers.items():
            if (link := Path(emulator.address)).exists():
                port = ListPortInfo(str(link.resolve()), skip_link_detection=True)
                port.serial_number = serial_number
                yield port

    monkeypatch.setattr(list_ports, "comports", comports)


def test_a_missing_port_gets_the_remedy(tmp_path):
    assert "Plug the device in" in refusal(BOARD, port=str(tmp_path / "ttyUSB0"))


def test_a_forbidden_port_gets_the_remedy():
    with serve("lines") as emulator:
        Path(emulator.address).chmod(0)
        driver = make_driver(emulator.table)
        with unprivileged(), pytest.raises(DeviceError, match="dialout"):
            driver.open()


def test_a_port_that_the_daemon_holds_is_not_shared():
    with rigged("lines") as rig:
        rig.take(1)
        assert "another program" in refusal(rig.emulator.table)


def test_a_plain_file_and_a_dead_bridge_get_their_remedies():
    assert "is a serial port" in refusal(BOARD, port=os.devnull)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"socket://127.0.0.1:{closed.getsockname()[1]}"
        assert "server is running" in refusal(BOARD, port=url)
    assert "Check the URL" in refusal(BOARD, port="sockit://127.0.0.1")


@pytest.mark.parametrize("device", ["jpl", "cmos", "lines"])
def test_a_wrong_baud_rate_gets_the_remedy(device, impatient):
    with rigged(device, baud=9600, timeout=0.3) as rig:
        assert "baud rate" in rig.notice(Lost, "unreadable").reason
    assert not rig.blocks


@pytest.mark.parametrize("device", ["jpl", "cmos"])
def test_a_port_that_only_echoes_is_not_taken_for_a_device(device, impatient):
    assert "on this port" in refusal({"driver": device, "port": "loop://"})


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/pts")
def test_an_adapter_that_returns_under_another_name_is_found_by_serial_number(monkeypatch):
    with serve("lines", speed=200) as emulator:
        list_as_usb(monkeypatch, {emulator: "FT4232"})
        old_name = os.path.realpath(emulator.address)
        # While this is open, the kernel cannot give the name out again.
        squatter = os.open(old_name, os.O_RDWR | os.O_NOCTTY)
        with connected(emulator.table, port=old_name) as rig:
            rig.take()
            emulator.inject("unplug")
            rig.notice(Lost, "cannot open")
            emulator.heal()
            rig.notice(Gap)
            assert os.path.realpath(emulator.address) != old_name
            assert rig.connection.info.identity == "board FT4232"
        os.close(squatter)


def test_a_like_board_on_another_adapter_is_refused(monkeypatch):
    with rigged("lines") as rig:
        list_as_usb(monkeypatch, adapters := {rig.emulator: "FT4232"})
        rig.take()
        rig.emulator.inject("unplug")
        rig.notice(Lost)
        adapters[rig.emulator] = "CH340"
        rig.emulator.heal()
        rig.notice(Lost, "another device answered: board CH340")


def test_a_board_that_warms_up_in_silence_for_longer_than_the_timeout_is_waited_for():
    with rigged("lines", timeout=0.3, first_timeout=60) as rig:
        rig.emulator.warm_up = 0.9
        rig.take(1)
        assert (rig.emulator.wire.connections, rig.all(Lost)) == (1, [])


def test_by_default_a_board_gets_a_minute_for_its_first_sample():
    assert make_driver(BOARD, port="COM3").first_patience == 60


def test_a_board_that_is_still_talking_is_reported_but_not_restarted():
    with rigged("lines", timeout=1, first_timeout=1.1) as rig:
        rig.emulator.warm_up, rig.emulator.warm_up_text = 2.5, b"."
        assert "`first_timeout`" in rig.notice(Lost).reason
        rig.notice(Connected)
        assert rig.emulator.wire.connections == 1


def test_a_board_that_has_fallen_silent_is_restarted():
    with rigged("lines", timeout=0.3) as rig:
        rig.take()
        rig.emulator.inject("silence")
        rig.until(lambda: rig.emulator.wire.connections > 1)


@contextmanager
def rfc2217_server():
    """Unlike a pseudo-terminal, it has control lines. Gives its URL and the port behind it."""

    def attend():
        with listener.accept()[0] as client:
            manager = PortManager(port, SimpleNamespace(write=client.sendall))
            while data := client.recv(1024):
                list(manager.filter(data))

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        serial.serial_for_url("loop://") as port,
    ):
        threading.Thread(target=attend, daemon=True).start()
        yield f"rfc2217://127.0.0.1:{listener.getsockname()[1]}", port


# pySerial's client still calls Thread.setDaemon and Thread.setName.
@pytest.mark.filterwarnings("ignore::DeprecationWarning:serial.rfc2217")
@pytest.mark.parametrize(("dtr", "rts"), [(False, True), (True, False)])
def test_dtr_and_rts_reach_the_port(dtr, rts):
    with rfc2217_server() as (url, port):
        driver = make_driver(BOARD, port=url, dtr=dtr, rts=rts)
        driver.open()
        lines = port.dtr, port.rts
        driver.close()
    assert lines == (dtr, rts)


def test_a_countdown_is_waited_out_and_wrong_columns_are_not():
    with rigged("lines", timeout=0.3, first_timeout=600) as rig:
        rig.emulator.warm_up, rig.emulator.warm_up_text = 0.9, b"Heating: 3 of 20 s, 21.5 C\r\n"
        rig.take(1)
        assert not rig.all(Lost)
    with rigged("lines", timeout=0.3, first_timeout=600, columns=["a", "b"]) as rig:
        assert "`columns`" in rig.notice(Lost, "no sample for 0.3 s").reason
