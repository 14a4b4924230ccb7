"""The thread that reads the device. It waits for nothing else, unless the source is a file."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any

from enose_daemon.service.handoff import Handoff
from enose_drivers.block import Block
from enose_drivers.connection import Connection
from enose_drivers.contract import Driver
from enose_drivers.notices import Gap, Notice
from enose_drivers.timeline import merged

Arrival = Block | Notice | Exception  # an exception is the last; EndOfSamples is a clean end


class Acquisition:
    """`wakeup_socket` is readable when something has arrived."""

    def __init__(self, driver: Driver[Any]) -> None:
        self.driver = driver
        self.wakeup_socket, self._wakeup_sender = socket.socketpair()
        self.wakeup_socket.setblocking(False)
        self._wakeup_sender.setblocking(False)
        self.polled_at: float | None = None  # by the monotonic clock; None until started
        self._arrivals: Handoff[Arrival] = Handoff()
        self._dropped: Gap | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="acquisition", daemon=True)

    def start(self) -> None:
        self.polled_at = time.monotonic()
        self._thread.start()

    def take(self) -> list[Arrival]:
        with suppress(BlockingIOError):
            self.wakeup_socket.recv(4096)
        return self._arrivals.take()

    def close(self) -> None:
        self._stopping = True
        if self._thread.is_alive():
            self._thread.join(timeout=5)
        self.wakeup_socket.close()
        self._wakeup_sender.close()

    def _run(self) -> None:
        try:
            with Connection(self.driver) as connection:
                while not self._stopping:
                    self.polled_at = time.monotonic()
                    if not self.driver.can_wait or self._arrivals.wait_until_empty(0.2):
                        for arrival in connection.poll():
                            self._hand_over(arrival)
        except Exception as error:  # the monitor's thread raises it
            self._hand_over(error)

    def _hand_over(self, arrival: Arrival) -> None:
        if isinstance(arrival, Block) and self._arrivals.full:
            gap = Gap(float(arrival.times[0]), float(arrival.times[-1]), len(arrival))
            self._dropped = merged(self._dropped, gap)
            return
        if self._dropped:
            self._arrivals.put(self._dropped)
            self._dropped = None
        self._arrivals.put(arrival)
        with suppress(OSError):  # already readable, or closed
            self._wakeup_sender.send(b"!")
