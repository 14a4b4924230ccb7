"""Where a daemon is."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import zmq

from enose_daemon.client.sockets import connect
from enose_daemon.messages import Message, decode, decode_map, encode_map
from enose_daemon.types.errors import InputError


class NoAnswerError(InputError):
    def __init__(self, endpoint: str, seconds: float) -> None:
        super().__init__(
            f"no answer from {endpoint} in {seconds:g} s. Is the daemon running? "
            "If it has keys, it answers only a client with one of them (--key)"
        )


@dataclass(frozen=True)
class Address:
    """Both of a daemon's endpoints. If only one is known, whichever it is, it stands for both."""

    publish: str
    control: str
    key: Path | None = None
    name: str | None = None  # what to call the instrument until it is heard

    @classmethod
    def of(cls, daemon: "Address | str", key: Path | None = None) -> "Address":
        return cls(daemon, daemon, key) if isinstance(daemon, str) else daemon

    def __str__(self) -> str:
        return self.name or self.control

    @property
    def is_whole(self) -> bool:
        return self.publish != self.control

    def located(self, timeout: float) -> "Address":
        """With both endpoints, which the daemon names in its heartbeat and in its status."""
        if self.is_whole:
            return self
        known, deadline = self.control, time.monotonic() + timeout
        with (
            connect(zmq.SUB, known, self.key) as listener,
            connect(zmq.REQ, known, self.key) as asker,
        ):
            with suppress(zmq.Again):  # the publisher has already turned this socket away
                asker.send(encode_map({"command": "status"}), zmq.NOBLOCK)
            while (left := deadline - time.monotonic()) > 0:
                ready, _, _ = zmq.select([listener, asker], [], [], left)
                with suppress(ValueError, KeyError):
                    if asker in ready:
                        status = decode_map(asker.recv())
                        return replace(self, publish=_beside(known, status, "publish"))
                    if listener in ready:
                        heartbeat = decode(listener.recv_multipart())
                        return replace(self, control=_beside(known, heartbeat, "control"))
        raise NoAnswerError(known, timeout)


def _beside(known: str, told: Message, which: str) -> str:
    """A daemon names what it binds, such as 0.0.0.0. We reach it at the host that we know."""
    bound: str = told[which]
    if not bound.startswith("tcp://"):
        return bound
    if not known.startswith("tcp://"):
        return bound.replace("//*:", "//127.0.0.1:")
    return f"{known.rpartition(':')[0]}:{bound.rpartition(':')[2]}"
