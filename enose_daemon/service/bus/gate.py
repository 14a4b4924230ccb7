"""Binds the daemon's endpoints, and decides who may do what on them."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import zmq
from zmq.utils import z85

from enose_daemon.service.bus.keys import Keyring, Role
from enose_daemon.service.bus.relay import UNREAD_CHUNKS, Relay
from enose_daemon.service.logs import Trouble
from enose_daemon.service.storage.locks import hold_lock
from enose_daemon.types.errors import InputError

Socket = zmq.Socket[bytes]

MESSAGES_A_TURN = 16
MOST_FRAMES = 16  # of a message: its body, and a name for each proxy on the way

ROLES_BY_ENDPOINT: dict[str, set[Role]] = {
    "publish": {"read", "operate"},
    "control": {"read", "operate"},
    "workers": {"work"},
}


class Gate:
    """With no keyring every endpoint is local, and every peer may do everything."""

    def __init__(self, keyring: Keyring | None, resources: ExitStack) -> None:
        self.keyring = keyring
        self._resources = resources
        self._refusals = Trouble("keys")
        self._context = resources.enter_context(zmq.Context())
        # CURVE alone admits any client: libzmq asks this socket about each one (ZeroMQ RFC 27).
        self.handshakes = self.socket(zmq.REP)
        self.handshakes.bind("inproc://zeromq.zap.01")

    def socket(self, kind: int, **options: int) -> Socket:
        socket = self._resources.enter_context(self._context.socket(kind))
        for name, value in {"linger": 0, **options}.items():
            setattr(socket, name, value)
        return socket

    def bind(self, socket: Socket, key: str, endpoint: str) -> Socket:
        """`key` is the endpoint's name under `[bus]`."""
        if endpoint.startswith("ipc://"):  # a second bind would steal the path silently
            lock = Path(f"{endpoint.removeprefix('ipc://')}.lock")
            self._resources.enter_context(hold_lock(lock, endpoint, key))
        if self.keyring:
            socket.curve_server = True
            socket.curve_secretkey = self.keyring.secret.encode()
            socket.zap_domain = key.encode()
        if key != "control":
            return _bound(socket, key, endpoint)
        outer = _bound(self.socket(zmq.STREAM, rcvhwm=4, sndhwm=UNREAD_CHUNKS), key, endpoint)
        # A port would be open to the users whom the folder of an ipc path keeps out.
        inner = f"{endpoint}~" if endpoint.startswith("ipc://") else "tcp://127.0.0.1:*"
        inner = _bound(socket, key, inner).getsockopt_string(zmq.LAST_ENDPOINT)
        self._resources.enter_context(closing(Relay(outer, inner)))
        return socket

    def answer_handshake(self) -> None:
        version, request, domain, address, _, _, key = self.handshakes.recv_multipart()
        public = z85.encode(key)
        role = self.keyring.roles.get(public.decode()) if self.keyring else None
        admitted = role in ROLES_BY_ENDPOINT[domain.decode()]
        if not admitted:
            origin = "" if domain == b"control" else f" from {address.decode()}"  # or the relay's
            self._refusals.failed(f"refused one{origin} on `{domain.decode()}`")
        status = b"200" if admitted else b"400"
        self.handshakes.send_multipart([version, request, status, b"", public, b""])

    def allows(self, frame: zmq.Frame, *roles: Role) -> bool:
        """Asked for each message, so that a revoked key stops working at once."""
        return self.keyring is None or self.keyring.roles.get(str(frame.get("User-Id"))) in roles

    def sender(self, frame: zmq.Frame) -> str | None:
        return self.keyring.names.get(str(frame.get("User-Id"))) if self.keyring else None


def waiting_messages(socket: Socket) -> Iterator[list[zmq.Frame]]:
    """A few at a time, so that no peer can keep the monitor from its other work."""
    for _ in range(MESSAGES_A_TURN):
        try:
            frames = socket.recv_multipart(zmq.NOBLOCK, copy=False)
        except zmq.Again:
            return
        if len(frames) <= MOST_FRAMES:
            yield frames


def _bound(socket: Socket, key: str, endpoint: str) -> Socket:
    socket.ipv6 = "[" in endpoint
    try:
        socket.bind(endpoint)
    except zmq.ZMQError as error:
        taken = error.errno == zmq.EADDRINUSE
        cause = "another daemon or program is using it" if taken else error.strerror
        raise InputError(f"{endpoint}: {cause}. Change `{key}` under [bus]") from error
    return socket
