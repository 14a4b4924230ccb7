import os
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from enose_drivers.contract import DeviceError
from enose_drivers.notices import Gap, Lost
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
