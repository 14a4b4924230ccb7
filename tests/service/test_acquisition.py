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
            assert select.select([acquisition.wakeup_socket], [], [], PATIENCE)[0]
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

        with live(tmp_path, command=[sys.executable, "-c", HANGS_ON_SIGUSR1], timeout=1) as (
            daemon,
            _,
        ):
            daemon.until(lambda: b"WATCHDOG=1" in notes())
            daemon.process.send_signal(signal.SIGUSR1)
            daemon.expect("alert.fault", id="device", text="the driver has stopped answering")
            daemon.expect("reading", status="invalid")
            notes()
            daemon.expect("heartbeat", state="fault")
            daemon.expect("heartbeat", state="fault")
            assert b"WATCHDOG=1" not in notes()


def test_a_scan_that_is_slow_but_within_its_timeout_is_no_hung_driver(tmp_path):
    command = [sys.executable, "-c", HANGS_ON_SIGUSR1]
    with live(tmp_path, "scpi", command=command, timeout=60) as (daemon, scanner):
        scanner.late_by = 3.5
        scanner.inject("late")
        resumed = scanner.now + (scanner.late_by + 1) * scanner.chamber.speed
        daemon.until(lambda: daemon.expect("reading").get("sample_time", 0) > resumed)
    assert not daemon.heard("alert.fault", id="device")


DIES_ON_SIGUSR1 = """
import signal, threading
from enose_daemon.cli.main import main
from enose_daemon.files.mcap import McapWriter
def harm(*_):
    del McapWriter.flush
    threading.Thread(target=lambda: 1 / 0, name="helper").start()
signal.signal(signal.SIGUSR1, harm)
main()
"""


def test_a_recorder_that_breaks_and_a_thread_that_dies_are_faults(tmp_path):
    with live(tmp_path, command=[sys.executable, "-c", DIES_ON_SIGUSR1]) as (daemon, _):
        daemon.process.send_signal(signal.SIGUSR1)
        [disk] = daemon.until(lambda: daemon.heard("alert.fault", id="disk"))
        [thread] = daemon.until(lambda: daemon.heard("alert.fault", id="thread"))
        daemon.expect("reading", status="none")
    assert "AttributeError" in disk["text"]
    assert "the helper thread has died (ZeroDivisionError" in thread["text"]
