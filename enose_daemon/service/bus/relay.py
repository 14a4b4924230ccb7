"""Limits what each client of the control socket can make the daemon hold.

libzmq limits the size of a frame and the number of whole messages, but keeps any number of frames
of a message that has not ended. So the clients' bytes pass through here, unread, and are counted.
"""

import socket
import threading
from contextlib import suppress
from dataclasses import dataclass

import zmq

# A client may send this many bytes more than it has been sent. A reply outweighs its request.
ALLOWANCE = 32 << 10
UNREAD_CHUNKS = 128
_CHUNK_BYTES = 64 << 10
_INNER_TIMEOUT = 1.0


@dataclass
class _Client:
    inner: socket.socket
    allowance: int = ALLOWANCE


class Relay:
    """Joins each connection to `outer`, a STREAM socket, to one of its own to the endpoint `inner`.

    It has `outer` to itself, on a thread, until it is closed.
    """

    def __init__(self, outer: zmq.Socket[bytes], inner: str) -> None:
        self._outer, self._inner = outer, inner
        self._clients: dict[bytes, _Client] = {}
        self._stopped, self._stop = socket.socketpair()
        self._thread = threading.Thread(target=self._run, name="control", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.close()
        self._thread.join()
        self._stopped.close()
        for client in self._clients.values():
            client.inner.close()

    def _run(self) -> None:
        while True:
            names = {client.inner.fileno(): name for name, client in self._clients.items()}
            poller = zmq.Poller()
            for source in self._outer, self._stopped.fileno(), *names:
                poller.register(source, zmq.POLLIN)
            ready = dict(poller.poll())
            if self._stopped.fileno() in ready:
                return
            for descriptor in names.keys() & ready.keys():
                self._pass_out(names[descriptor])
            if self._outer in ready:
                self._pass_in(*self._outer.recv_multipart())

    def _pass_in(self, name: bytes, data: bytes) -> None:
        """An empty frame says that a client has come, or that it has gone."""
        client = self._clients.get(name)
        try:
            if not (client or data):
                self._clients[name] = _Client(self._connect())
            elif client and 0 < len(data) <= client.allowance:
                client.allowance -= len(data)
                client.inner.sendall(data)
            else:
                self._hang_up(name)
        except OSError:
            self._hang_up(name)

    def _pass_out(self, name: bytes) -> None:
        client = self._clients[name]
        with suppress(OSError, zmq.ZMQError):  # the client has gone, or reads no replies
            if data := client.inner.recv(_CHUNK_BYTES):
                client.allowance = min(ALLOWANCE, client.allowance + len(data))
                self._outer.send_multipart([name, data], zmq.NOBLOCK)
                return
        self._hang_up(name)

    def _hang_up(self, name: bytes) -> None:
        if client := self._clients.pop(name, None):
            client.inner.close()
        with suppress(zmq.ZMQError):
            self._outer.send_multipart([name, b""], zmq.NOBLOCK)

    def _connect(self) -> socket.socket:
        transport, _, address = self._inner.partition("://")
        if transport == "tcp":
            host, _, port = address.partition(":")
            inner = socket.create_connection((host, int(port)), _INNER_TIMEOUT)
            inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return inner
        inner = socket.socket(socket.AF_UNIX)
        inner.settimeout(_INNER_TIMEOUT)
        inner.connect(address)
        return inner
