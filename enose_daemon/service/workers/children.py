"""The daemon's own worker processes: started, watched, and replaced."""

import secrets
import subprocess
import sys
from contextlib import suppress

import zmq

from enose_daemon.operating_system import OWN_PROCESS_GROUP

STARTUP_SECONDS = 30.0
LONGEST_PAUSE = 30.0


class Child:
    """One place for a worker, filled again whenever it is empty."""

    def __init__(self, endpoint: str, module: str = "enose_daemon.service.workers.worker") -> None:
        self._endpoint, self._module = endpoint, module
        self._process: subprocess.Popen[bytes] | None = None
        self._start_at = 0.0
        self._greet_by: float | None = None
        # Any local user can reach the endpoint, and only this child knows the name.
        self.name = b""
        self.failed_starts = 0

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def greeted(self) -> None:
        self._greet_by, self.failed_starts = None, 0

    def supervise(self, now: float) -> str | None:
        """What went wrong, if the process has just been lost."""
        if self._process is None:
            return self._start(now) if now >= self._start_at else None
        if (code := self._process.poll()) is not None:
            trouble = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
        elif self._greet_by is not None and now > self._greet_by:
            trouble = f"did not start in {STARTUP_SECONDS:g} s"
        else:
            return None
        self.stop()
        return trouble

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process, self.name = None, b""

    def _start(self, now: float) -> str | None:
        self._start_at = now + min(LONGEST_PAUSE, 0.1 * 2 ** min(self.failed_starts, 10))
        self._greet_by = now + STARTUP_SECONDS
        self.failed_starts += 1  # until it greets
        self.name = secrets.token_hex(16).encode()
        command = [sys.executable, "-P", "-m", self._module]
        try:
            # In its own group it gets no Ctrl-C, and if it is stopped it does not outlive us.
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, bufsize=0, **OWN_PROCESS_GROUP
            )
        except OSError as error:
            return f"could not start: {error.strerror}"
        assert self._process.stdin
        with suppress(OSError):  # the next look finds it dead
            self._process.stdin.write(b"%s %s\n" % (self._endpoint.encode(), self.name))
        return None


def connect_to_parent() -> tuple[zmq.Socket[bytes], zmq.Socket[bytes]]:
    """In a child: return a socket to the daemon, and one that is readable once it has gone.

    The daemon gives its endpoint and the child's secret name on stdin.
    """
    if not (line := sys.stdin.buffer.readline()):
        sys.exit()
    endpoint, name = line.split()
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger, socket.routing_id = 0, name
    parent_gone = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED)
    socket.connect(endpoint.decode())
    return socket, parent_gone
