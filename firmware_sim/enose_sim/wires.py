"""The device's end of a link that can be unplugged: a pseudo-terminal, or a TCP port."""

import os
import select
import shutil
import socket
import tempfile
import termios
import time
import tty
from abc import ABC, abstractmethod
from pathlib import Path

_MOST_UNSENT = 1 << 22


class Wire(ABC):
    """Serves one client at a time. `receive` notices it come and go."""

    address: str

    def __init__(self) -> None:
        self.connected = False
        self.connections = 0
        self._unsent = bytearray()

    @abstractmethod
    def plug(self) -> None: ...

    @abstractmethod
    def unplug(self) -> None: ...

    @abstractmethod
    def wait(self, seconds: float) -> None:
        """Until the client may have done something."""

    @abstractmethod
    def receive(self) -> bytes: ...

    @abstractmethod
    def _write(self, data: bytearray) -> int: ...

    def close(self) -> None:
        self.unplug()

    def runs_at(self, baud: int) -> bool:
        return True

    def send(self, data: bytes) -> None:
        """Never blocks. What nobody reads is lost, as on a real line."""
        if self.connected and len(self._unsent) < _MOST_UNSENT:
            self._unsent += data
        if self._unsent:
            try:
                del self._unsent[: self._write(self._unsent)]
            except BlockingIOError:
                pass
            except OSError:
                self._unsent.clear()

    def _set_connected(self, connected: bool) -> None:
        self.connections += connected and not self.connected
        self.connected = connected
        if not connected:
            self._unsent.clear()


class Pty(Wire):
    """`address` is a link to the terminal, which is a new one each time that it is plugged in."""

    def __init__(self) -> None:
        super().__init__()
        self._link = Path(tempfile.mkdtemp(prefix="enose-")) / "port"
        self.address = str(self._link)
        self._master: int | None = None
        self.plug()

    def plug(self) -> None:
        if self._master is None:
            self._master, slave = os.openpty()
            tty.setraw(slave)
            self._link.symlink_to(os.ttyname(slave))
            os.close(slave)
            os.set_blocking(self._master, False)

    def unplug(self) -> None:
        if self._master is not None:
            self._link.unlink()
            os.close(self._master)
            self._master = None
            self._set_connected(False)

    def close(self) -> None:
        self.unplug()
        shutil.rmtree(self._link.parent)

    def runs_at(self, baud: int) -> bool:
        speed = getattr(termios, f"B{baud}")
        return self._master is None or termios.tcgetattr(self._master)[4] == speed

    def wait(self, seconds: float) -> None:
        if self.connected and self._master is not None:
            select.select([self._master], [], [], seconds)
        else:
            time.sleep(seconds)

    def receive(self) -> bytes:
        if self._master is None:
            return b""
        try:
            data = os.read(self._master, 1 << 16)
        except OSError as error:  # EIO while nobody has the other end open
            self._set_connected(isinstance(error, BlockingIOError))
            return b""
        self._set_connected(True)
        return data

    def _write(self, data: bytearray) -> int:
        assert self._master is not None
        return os.write(self._master, data)


class Tcp(Wire):
    """On loopback. A new client replaces the one before."""

    def __init__(self, port: int = 0) -> None:
        super().__init__()
        self._listener = socket.create_server(("127.0.0.1", port))
        self._listener.setblocking(False)
        self.port = self._listener.getsockname()[1]
        self.address = f"socket://127.0.0.1:{self.port}"
        self._client: socket.socket | None = None
        self._plugged = True

    def plug(self) -> None:
        self._plugged = True

    def unplug(self) -> None:
        """Hangs up on every client, but keeps the port so that no other program takes it."""
        self._plugged = False
        self._hang_up()

    def close(self) -> None:
        self.unplug()
        self._listener.close()

    def wait(self, seconds: float) -> None:
        select.select([self._listener, *filter(None, [self._client])], [], [], seconds)

    def receive(self) -> bytes:
        if select.select([self._listener], [], [], 0)[0]:
            self._hang_up()
            self._client, _ = self._listener.accept()
            self._client.setblocking(False)
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._set_connected(True)
        try:
            if self._client and self._plugged and (data := self._client.recv(1 << 16)):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        self._hang_up()
        return b""

    def _write(self, data: bytearray) -> int:
        assert self._client is not None
        return self._client.send(data)

    def _hang_up(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None
        self._set_connected(False)
