import os
import select
import signal
import socket
import sys
import threading
from contextlib import closing

import numpy as np

from enose_daemon.service.acquisition import Acquisition
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo, Driver, DriverSettings, EndOfSamples
from enose_drivers.notices import Gap
from tests.service.harness import PATIENCE, live

HANGS_ON_SIGUSR1 = """
import signal, time
from enose_daemon.cli.main import main
from enose_daemon.service import daemon
daemon.HUNG_DRIVER_SECONDS = 2
from enose_drivers.connection import Connection
signal.signal(signal.SIGUSR1, lambda *_: setattr(Connection, "poll", lambda _: time.sleep(1e6)))
main()
"""


class Firehose(Driver):
    """A hundred megabytes, a megabyte at a time."""

    ROWS, BLOCKS = 2**17, 100

    def __init__(self):
        super().__init__(DriverSettings())
        self.sent, self.closed = 0, threading.Event()

    def open(self):
        return DeviceInfo("firehose", ("a",), rate=1.0)

    def read(self):
        if self.sent == self.ROWS * self.BLOCKS:
            raise EndOfSamples
        self.sent += self.ROWS
        return Block(np.arange(self.sent - self.ROWS, self.sent, 1.0), np.ones((self.ROWS, 1)))

    def close(self):
        self.closed.set()


def test_the_device_is_read_on_while_the_monitor_is_busy_and_the_loss_is_counted():
    with closing(Acquisition(device := Firehose())) as acquisition:
        acquisition.start()
        assert device.closed.wait(PATIENCE)
        arrivals = acquisition.take()
        while not any(isinstance(each, EndOfSamples) for each in arrivals):
            assert select.select([acquisition.bell], [], [], PATIENCE)[0]
            arrivals += acquisition.take()
    kept = sum(len(each) for each in arrivals if isinstance(each, Block))
    [gap] = (each for each in arrivals if isinstance(each, Gap))
    assert kept < device.sent / 2
    assert kept + gap.samples == device.sent


def test_a_hung_driver_is_a_fault_and_starves_the_watchdog(tmp_path, monkeypatch):
    name = f"enose-test-{os.getpid()}"
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setenv("WATCHDOG_USEC", "400000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0{name}")

        def notes():
            return [manager.recv(999) for _ in range(99) if select.select([manager], [], [], 0)[0]]

        with live(tmp_path, command=[sys.executable, "-c", HANGS_ON_SIGUSR1]) as (daemon, _):
            daemon.until(lambda: b"WATCHDOG=1" in notes())
            daemon.process.send_signal(signal.SIGUSR1)
            daemon.expect("alert.fault", id="device", text="the driver has stopped answering")
            daemon.expect("reading", status="invalid")
            notes()
            daemon.expect("heartbeat", state="fault")
            daemon.expect("heartbeat", state="fault")
            assert b"WATCHDOG=1" not in notes()
