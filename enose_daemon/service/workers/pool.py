"""Hands patterns to workers, and sees that one that dies, hangs or chokes costs no answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count, islice, takewhile
from typing import Any

import zmq

from enose_daemon.service.bus.gate import Gate, Socket, waiting_messages
from enose_daemon.service.config import Workers
from enose_daemon.service.workers import protocol
from enose_daemon.service.workers.backlog import Backlog, Job
from enose_daemon.service.workers.children import Child
from enose_daemon.types.result import Result, invalid

TRIES = 3
LARGEST_BATCH = 32
LARGEST_MESSAGE = 4 << 20
MOST_WORKERS = 256

Report = Callable[[bool, str], None]  # whether the news is good, and a sentence


@dataclass(eq=False)
class Peer:
    socket: Socket
    name: bytes
    child: Child | None  # None for a worker that someone else started
    deadline: float
    request: int = 0
    jobs: list[Job] = field(default_factory=list)


class Pool:
    def __init__(self, gate: Gate, endpoint: str | None, settings: Workers, report: Report) -> None:
        self._gate, self._timeout, self._report = gate, settings.timeout, report
        options = {"maxmsgsize": LARGEST_MESSAGE, "router_mandatory": 1, "sndtimeo": 0}
        self._own = gate.socket(zmq.ROUTER, router_handover=1, **options)
        self._own.bind("tcp://127.0.0.1:*")
        self.sockets = [self._own]
        if endpoint:
            self.sockets.append(gate.bind(gate.socket(zmq.ROUTER, **options), "workers", endpoint))
        own_endpoint = self._own.getsockopt_string(zmq.LAST_ENDPOINT)
        self.children = [Child(own_endpoint) for _ in range(settings.count)]
        self.peers: dict[bytes, Peer] = {}
        self._requests = count(1)
        self._staffed_at: float | None = None
        self.deserted = False

    def close(self) -> None:
        for child in self.children:
            child.stop()

    def receive(self, socket: Socket, now: float) -> None:
        for name, *rest in waiting_messages(socket):
            child = next((each for each in self.children if each.name == name.bytes), None)
            if not (child if socket is self._own else self._gate.allows(rest[-1], "work")):
                continue
            peer = self.peers.get(name.bytes) or Peer(socket, name.bytes, child, now)
            try:
                self._hear(peer, protocol.decode(rest[-1].bytes), now)
            except (ValueError, KeyError, TypeError) as error:
                self._send(peer, protocol.encode("refused", error=f"{error!s:.200}"))
                self._lose(peer, "sent a bad message")

    def supervise(self, now: float) -> None:
        for child in self.children:
            peer = self.peers.get(child.name)
            if (trouble := child.supervise(now)) and not self._lose(peer, trouble):
                self._report(False, f"a worker {trouble}")
        for peer in [each for each in self.peers.values() if now > each.deadline]:
            self._lose(peer, f"gave no answer in {self._timeout:g} s")
        starting = any(child.failed_starts <= TRIES for child in self.children)
        if self.peers or self._staffed_at is None:
            self._staffed_at = now
        self.deserted = not starting and now - self._staffed_at > TRIES * self._timeout

    def dispatch(self, backlog: Backlog, now: float) -> None:
        if self.deserted:
            for job in backlog.unsent():
                job.result = invalid("no worker")
        for peer in [each for each in self.peers.values() if not each.jobs]:
            if not (jobs := _next_batch(backlog)):
                return
            if peer.name in jobs[0].failed_on and self.peers.keys() - jobs[0].failed_on:
                continue  # the fault may be the worker's
            peer.request, peer.jobs, peer.deadline = next(self._requests), jobs, now + self._timeout
            for job in jobs:
                job.sent = True
            self._ask(peer)

    def _hear(self, peer: Peer, message: dict[str, Any], now: float) -> None:
        if peer.name not in self.peers:
            if message["kind"] == "ready" and len(self.peers) < MOST_WORKERS:
                self._welcome(peer)
        elif peer.jobs and message.get("id") == peer.request:
            self._take_answer(peer, message)
        elif not peer.jobs:
            self._send(peer, protocol.encode("wait"))
        if not peer.jobs:
            peer.deadline = now + protocol.READY_SECONDS + self._timeout

    def _welcome(self, peer: Peer) -> None:
        self.peers[peer.name] = peer
        if peer.child:
            peer.child.greeted()
        self._send(peer, protocol.encode("welcome"))
        self._report(True, "a worker is ready")

    def _take_answer(self, peer: Peer, message: dict[str, Any]) -> None:
        if message["kind"] == "fetch":
            model = peer.jobs[0].model
            self._send(peer, protocol.encode("model", model=model.hash, data=model.data))
            self._ask(peer)
        elif message["kind"] == "failed":
            self._take_back(peer, f"failed: {message['error']!s:.200}")
        else:
            results = [Result.model_validate(each) for each in message["results"]]
            for job, result in list(zip(peer.jobs, results, strict=True)):
                job.result = result
            peer.jobs = []

    def _ask(self, peer: Peer) -> None:
        patterns = [job.pattern for job in peer.jobs]
        model = peer.jobs[0].model.hash
        if not self._send(
            peer, protocol.encode("solve", id=peer.request, model=model, patterns=patterns)
        ):
            self._take_back(peer, None)
            self._lose(peer, "left")

    def _send(self, peer: Peer, message: bytes) -> bool:
        try:
            peer.socket.send_multipart([peer.name, message])
        except zmq.ZMQError:
            return False
        return True

    def _lose(self, peer: Peer | None, trouble: str) -> bool:
        if peer is None or self.peers.pop(peer.name, None) is None:
            return False
        if peer.child:
            peer.child.stop()
        self._take_back(peer, trouble)
        self._report(False, f"a worker {trouble}")
        return True

    def _take_back(self, peer: Peer, trouble: str | None) -> None:
        """With no `trouble` the request never left, and is not counted as a try."""
        for job in peer.jobs:
            job.sent = False
            job.failed_on += (peer.name,) if trouble else ()
            if len(job.failed_on) >= TRIES:
                job.result = invalid(f"no answer in {TRIES} tries: the worker {trouble}")
        peer.jobs = []


def _next_batch(backlog: Backlog) -> list[Job]:
    """A second try goes alone, so that one bad pattern cannot spoil the others' answers."""
    jobs = list(islice(backlog.unsent(), LARGEST_BATCH))
    if not jobs or jobs[0].failed_on:
        return jobs[:1]
    return list(takewhile(lambda job: job.model is jobs[0].model and not job.failed_on, jobs))
