"""The device's end of a link that can be unplugged, and a TCP port as one."""

import select
import socket
from abc import ABC, abstractmethod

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
