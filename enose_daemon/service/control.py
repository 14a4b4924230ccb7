"""The control socket's server side."""

import time
from typing import Any

import zmq

from enose_daemon.alarms.engine import Alert
from enose_daemon.messages import encode_map
from enose_daemon.service import requests
from enose_daemon.service.gate import Gate, waiting_messages
from enose_daemon.service.journal import JournalError
from enose_daemon.service.keys import Role
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.pool import Pool
from enose_daemon.service.reload import reload
from enose_daemon.types.errors import InputError

LARGEST_REQUEST = 4096  # libzmq drops a peer that sends more, unread
PAGE = 500  # messages in one reply to `since`
UNREAD_REPLIES = 16

Reply = dict[str, Any]


class Control:
    def __init__(self, gate: Gate, monitor: Monitor, pool: Pool) -> None:
        self._gate, self._monitor, self._pool = gate, monitor, pool
        self.socket = gate.socket(zmq.ROUTER, maxmsgsize=LARGEST_REQUEST, sndhwm=UNREAD_REPLIES)
        gate.bind(self.socket, "control", monitor.setup.config.bus.control)

    def serve(self) -> None:
        for *route, body in waiting_messages(self.socket):
            try:
                reply = {"ok": True, **self._answer(body)}
            except (InputError, JournalError) as error:
                reply = {"ok": False, "error": str(error)}
            self._monitor.flush()  # what a reply confirms is durable
            header = {
                "instrument": self._monitor.setup.config.name,
                "time": time.time(),
                "journal": self._monitor.outbox.journal.id,
                "seq": self._monitor.outbox.journal.seq,
            }
            self.socket.send_multipart([*route, encode_map(reply | header)])

    def _answer(self, body: zmq.Frame) -> Reply:
        request = requests.parse_request(body.bytes)
        only_reads = isinstance(request, requests.Status | requests.Since)
        roles: tuple[Role, ...] = ("read", "operate") if only_reads else ("operate",)
        if not self._gate.allows(body, *roles):
            raise InputError(f"this key may not use `{request.command}`")
        self._monitor.flush()  # a reply shows nothing that a crash could take back
        return self._obey(request, self._gate.sender(body))

    def _obey(self, request: requests.Request, sender: str | None) -> Reply:
        alarms = self._monitor.alarms
        by = {"by": sender} if sender else {}
        match request:
            case requests.Status():
                return {**self._monitor.status(), "workers": len(self._pool.peers)}
            case requests.Since():
                return {"messages": self._monitor.outbox.journal.since(request.seq, PAGE)}
            case requests.Ack():
                return self._announce(alarms.acknowledge(request.id), by)
            case requests.Shelve():
                return self._announce(alarms.shelve(request.id, request.seconds), by)
            case requests.Zero():
                self._monitor.zero(by)
            case requests.Bump():
                self._monitor.start_bump(
                    request.analyte, request.concentration, request.seconds, by
                )
            case requests.Reload():
                reload(self._monitor, self._gate)
        return {}

    def _announce(self, alerts: list[Alert], by: Reply) -> Reply:
        self._monitor.outbox.alert((topic, fields | by) for topic, fields in alerts)
        self._monitor.outbox.save_soon()
        return {"changed": [fields for _, fields in alerts]}
