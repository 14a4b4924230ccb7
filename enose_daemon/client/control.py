"""One question to a daemon's control socket."""

from pathlib import Path
from typing import Any

import zmq

from enose_daemon.client.address import Address, NoAnswerError
from enose_daemon.client.sockets import connect
from enose_daemon.messages import decode_map, encode_map
from enose_daemon.types.errors import InputError


def request(
    daemon: Address | str,
    command: str,
    /,
    timeout: float = 5.0,
    *,
    key: Path | None = None,
    **arguments: Any,
) -> dict[str, Any]:
    """The daemon's reply. A refusal raises InputError; no reply, NoAnswerError."""
    address = Address.of(daemon, key).located(timeout)
    # A socket of its own, so that a late reply can never answer a later request.
    with connect(zmq.REQ, address.control, address.key) as socket:
        socket.sndtimeo = socket.rcvtimeo = round(timeout * 1000)
        try:
            socket.send(encode_map({"command": command, **arguments}))
            reply = decode_map(socket.recv())
        except zmq.Again:
            raise NoAnswerError(address.control, timeout) from None
        except ValueError as error:
            raise InputError(f"{address.control}: {error}") from error
    if not reply.get("ok"):
        raise InputError(f"{command}: {reply.get('error', 'the daemon refused')}")
    return reply
