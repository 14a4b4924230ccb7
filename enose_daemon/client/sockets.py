"""A client's sockets, and its side of CURVE."""

import tomllib
from pathlib import Path

import zmq

from enose_daemon.types.errors import InputError

Socket = zmq.Socket[bytes]


def use_key(socket: Socket, path: Path) -> None:
    """Secure a socket, before it connects, with a key file from `enose keys`."""
    try:
        key = tomllib.loads(path.read_text(encoding="utf-8"))
        socket.curve_serverkey = key["server"].encode()
        socket.curve_publickey = key["public"].encode()
        socket.curve_secretkey = key["secret"].encode()
    except OSError as error:
        raise InputError(f"{path}: cannot read the key: {error.strerror}") from error
    except (ValueError, KeyError, AttributeError, zmq.ZMQError) as error:
        raise InputError(
            f"{path}: not a client's key, with `public`, `secret` and `server`. "
            "`enose keys` makes one"
        ) from error


def connect(kind: int, endpoint: str, key: Path | None) -> Socket:
    """A socket that closes at once. A SUB socket takes every topic."""
    socket: Socket = zmq.Context.instance().socket(kind)
    try:
        socket.linger = 0
        socket.ipv6 = "[" in endpoint
        if key is not None:
            use_key(socket, key)
        if kind == zmq.SUB:
            socket.subscribe("")
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise InputError(f"{endpoint}: write tcp://ADDRESS:PORT or ipc://PATH") from error
    except InputError:
        socket.close()
        raise
    return socket
