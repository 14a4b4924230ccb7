"""The control socket's server side."""

import time
from typing import Any

import zmq

from enose_daemon.messages import encode_map
from enose_daemon.service import notifiers
from enose_daemon.service.bus import requests
from enose_daemon.service.bus.gate import Gate, waiting_messages
from enose_daemon.service.bus.keys import Role
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.reload import reload
from enose_daemon.service.storage.journal import JournalError
from enose_daemon.service.workers.pool import Pool
from enose_daemon.types.errors import InputError

LARGEST_REQUEST = 4096  # libzmq drops a peer that sends more, unread
PAGE = 500  # messages in one reply to `since`
PERIODS_PAGE = 2000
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
        only_reads = isinstance(request, requests.OpenToReaders)
        roles: tuple[Role, ...] = ("read", "operate") if only_reads else ("operate",)
        if not self._gate.allows(body, *roles):
            raise InputError(f"this key may not use `{request.command}`")
        self._monitor.flush()  # a reply shows nothing that a crash could take back
        return self._obey(request, self._gate.sender(body))

    def _obey(self, request: requests.Request, sender: str | None) -> Reply:
        outbox = self._monitor.outbox
        by = {"by": sender} if sender else {}
        match request:
            case requests.Status():
                return self._status()
            case requests.Since():
                return {"messages": outbox.journal.since(request.seq, PAGE)}
            case requests.Readings():
                return {"periods": list(map(vars, outbox.periods(request.after, PERIODS_PAGE)))}
            case requests.NotifierReport():
                outbox.notifiers.hear(**request.model_dump(exclude={"v", "command"}))
            case requests.Ack() | requests.Shelve():
                return self._handle_alarms(request, by)
            case requests.Zero():
                self._monitor.zero(by)
            case requests.Bump():
                self._monitor.start_bump(
                    request.analyte, request.concentration, request.seconds, by
                )
            case requests.Reload():
                reload(self._monitor, self._gate)
        return {}

    def _status(self) -> Reply:
        status, outbox = self._monitor.status(), self._monitor.outbox
        return status | {
            "alarms": [outbox.dated(alarm) for alarm in status["alarms"]],
            "workers": len(self._pool.peers),
            "notifiers": outbox.notifiers.status(),
        }

    def _handle_alarms(self, request: requests.Ack | requests.Shelve, by: Reply) -> Reply:
        alarms, outbox = self._monitor.alarms, self._monitor.outbox
        if isinstance(request, requests.Shelve):
            alerts = alarms.shelve(request.id, request.seconds)
        else:
            alerts = alarms.acknowledge(request.id)
            if request.id in (None, notifiers.FAULT):
                outbox.notifiers.forget_stopped()
        who = by | ({"operator": request.operator} if request.operator else {})
        changed = [outbox.dated(fields) for _, fields in alerts]
        outbox.alert((topic, fields | who) for topic, fields in alerts)
        outbox.save_soon()
        return {"changed": changed}
