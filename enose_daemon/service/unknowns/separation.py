"""A worker for one separation, so that scikit-learn is in memory only while it is used."""

from typing import Any

import zmq

from enose_daemon.service.workers import protocol
from enose_daemon.service.workers.children import Child, connect_to_parent
from enose_daemon.types.data import Floats

LONGEST_SECONDS = 300
LARGEST_MESSAGE = 4 << 20


class SeparationError(Exception):
    """The worker gave no answer. The next unknown event tries again."""


class Separation:
    """The monitor's side: `ready` is answered with `separate`, and that with `separated`."""

    def __init__(self, responses: Floats) -> None:
        self._request = protocol.encode("separate", responses=responses)
        try:
            self._socket = zmq.Context().socket(zmq.ROUTER)
            self._socket.maxmsgsize = LARGEST_MESSAGE
            self._socket.bind("tcp://127.0.0.1:*")
        except zmq.ZMQError as error:
            raise SeparationError(str(error)) from error
        self._child = Child(self._socket.getsockopt_string(zmq.LAST_ENDPOINT), __name__)
        self._deadline: float | None = None

    def poll(self, now: float) -> dict[str, Any] | None:
        """The `fingerprints` and `amounts`, once they have come."""
        if trouble := self._child.supervise(now):
            raise SeparationError(f"the worker {trouble}")
        self._deadline = self._deadline or now + LONGEST_SECONDS
        if not self._socket.poll(0):
            if now > self._deadline:
                raise SeparationError(f"the worker gave no answer in {LONGEST_SECONDS} s")
            return None
        name, *_, raw = self._socket.recv_multipart()
        if name != self._child.name:
            return None
        if (message := protocol.decode(raw))["kind"] == "separated":
            return message
        self._child.greeted()
        self._socket.send_multipart([name, self._request])
        return None

    def close(self) -> None:
        self._child.stop()
        self._socket.context.destroy(linger=0)


def _separate_once() -> None:
    socket, parent_gone = connect_to_parent()
    socket.send(protocol.encode("ready"))
    if zmq.select([socket, parent_gone], [], [], LONGEST_SECONDS)[0] != [socket]:
        return
    responses = protocol.decode(socket.recv())["responses"]

    from enose_daemon.calibration.separation.sources import find_sources

    socket.send(protocol.encode("separated", **vars(find_sources(responses))))
    # Leaving before the monitor has read the answer would look like a crash.
    parent_gone.poll(LONGEST_SECONDS * 1000)


if __name__ == "__main__":
    _separate_once()
