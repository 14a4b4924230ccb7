"""An inference worker. It holds nothing that it cannot fetch again, so it may die at any time."""

import logging
from collections.abc import Callable
from typing import Any

import zmq

from enose_daemon.inference.solver import Solver
from enose_daemon.service.logs import Trouble
from enose_daemon.service.workers import protocol
from enose_daemon.service.workers.children import connect_to_parent
from enose_daemon.types.data import unpack
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern

log = logging.getLogger(__name__)

OFFERS_TO_A_SILENT_DAEMON = 10


class Worker:
    def __init__(self) -> None:
        self.link = Trouble("the daemon")
        self._model_hash = ""
        self._model_data = b""
        self._solver: Solver | None = None

    def answer(self, message: dict[str, Any]) -> bytes | None:
        match message["kind"]:
            case "solve" if message["model"] != self._model_hash:
                return protocol.encode("fetch", id=message["id"])
            case "solve":
                return self._solve(message["id"], message["patterns"])
            case "model":
                self._model_hash, self._model_data = message["model"], message["data"]
                self._solver = None
            case "welcome":
                self.link.recovered()
                log.info("working for the daemon")
            case "refused":
                raise InputError(f"the daemon refused this worker: {message['error']}")
        return None

    def _solve(self, request: int, patterns: list[dict[str, Any]]) -> bytes:
        try:
            if self._solver is None:
                model = Model.model_validate(unpack(self._model_data))
                self._solver = Solver(model.analytes, model.engine)
            results = self._solver.solve([Pattern.model_validate(each) for each in patterns])
        except Exception as error:  # the monitor reports it, and decides on another try
            return protocol.encode("failed", id=request, error=f"{type(error).__name__}: {error}")
        return protocol.encode(
            "solved", id=request, results=[result.fields() for result in results]
        )


def serve(connect: Callable[[], zmq.Socket[bytes]]) -> None:
    """Work for a daemon for ever, across its restarts."""
    worker = Worker()
    while True:
        with connect() as socket:
            _work(worker, socket)
            endpoint = socket.getsockopt_string(zmq.LAST_ENDPOINT)
            worker.link.failed(f"no answer from {endpoint}. Check the endpoint and the key")


def _work(worker: Worker, socket: zmq.Socket[bytes], *interrupts: zmq.Socket[bytes]) -> None:
    """Work until one of `interrupts` is readable, or the daemon falls silent.

    A daemon that lost power leaves a link that looks open.
    """
    reply: bytes | None = protocol.encode("ready")
    unanswered = 0
    while unanswered < OFFERS_TO_A_SILENT_DAEMON:
        if reply and socket.poll(0, zmq.POLLOUT):
            socket.send(reply)
        ready, _, _ = zmq.select([socket, *interrupts], [], [], protocol.READY_SECONDS)
        if any(each in ready for each in interrupts):
            return
        if ready:
            reply, unanswered = worker.answer(protocol.decode(socket.recv())), 0
        else:
            reply, unanswered = protocol.encode("ready"), unanswered + 1


if __name__ == "__main__":
    _work(Worker(), *connect_to_parent())  # a daemon that was only paused starts another child
