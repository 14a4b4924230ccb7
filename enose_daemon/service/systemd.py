"""sd_notify: readiness, a status line and the watchdog. Outside systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress

from enose_daemon.service.wording import printable


class Systemd:
    def __init__(self) -> None:
        path = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + path[1:] if path.startswith("@") else path
        self._interval = float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6 / 4
        self._fed_at = float("-inf")
        self._status = ""

    def ready(self) -> None:
        self._send("READY=1")

    def alive(self) -> None:
        """Call from the loop whose hanging should restart the service, on every turn."""
        if (now := time.monotonic()) - self._fed_at >= self._interval:
            self._fed_at = now
            self._send("WATCHDOG=1")

    def status(self, text: str) -> None:
        if text != self._status:
            self._status = text
            self._send(f"STATUS={printable(text)}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, line: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.sendto(line.encode(), socket.MSG_DONTWAIT, self._address)
