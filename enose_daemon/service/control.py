"""The control socket's server side."""

import time
from typing import Any

import zmq

from enose_daemon.alarms.engine import Alert
from enose_daemon.messages import encode_map
from enose_daemon.service import requests
from enose_daemon.service.bump import Trial
from enose_daemon.service.gate import Gate, waiting_messages
from enose_daemon.service.journal import JournalError
from enose_daemon.service.keys import Role
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.pool import Pool
from enose_daemon.service.reload import reload
from enose_daemon.service.validation import suggestion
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
        alarms = self._monitor.reporter.alarms
        by = {"by": sender} if sender else {}
        match request:
            case requests.Status():
                return self._status()
            case requests.Since():
                return {"messages": self._monitor.outbox.journal.since(request.seq, PAGE)}
            case requests.Ack():
                return self._announce(alarms.acknowledge(request.id), by)
            case requests.Shelve():
                return self._announce(alarms.shelve(request.id, request.seconds), by)
            case requests.Zero():
                self._zero(by)
            case requests.Bump():
                self._bump(request, by)
            case requests.Reload():
                reload(self._monitor, self._gate)
        return {}

    def _status(self) -> Reply:
        monitor = self._monitor
        model, limits, info = monitor.setup.model, monitor.setup.config.alarm, monitor.intake.info
        limited = {limit.analyte for limit in limits}
        return {
            **monitor.heartbeat(),
            "reading": monitor.reporter.reading,
            "channels": model.channels,
            "analytes": [analyte.model_dump() for analyte in model.analytes],
            "limits": [{"id": limit.id, **limit.model_dump()} for limit in limits],
            "no_limit": [each.name for each in model.analytes if each.name not in limited],
            "model": monitor.intake.served.hash,
            "calibrated_at": model.calibrated_at,
            "calibration_age": model.calibrated_at and time.time() - model.calibrated_at,
            "calibrated_on": model.device,
            "device": info.identity if info and monitor.connected else None,
            "workers": len(self._pool.peers),
            "unknowns": monitor.reporter.unknowns.status(),
            "last_bump": monitor.reporter.bump.last,
        }

    def _announce(self, alerts: list[Alert], by: Reply) -> Reply:
        self._monitor.outbox.alert((topic, fields | by) for topic, fields in alerts)
        self._monitor.outbox.save_soon()
        return {"changed": [fields for _, fields in alerts]}

    def _zero(self, by: Reply) -> None:
        if not self._monitor.connected:
            raise InputError("no samples are arriving, so there is no air to declare clean")
        self._monitor.intake.stream.zero()
        self._monitor.outbox.health("baseline", True, "the air was declared clean", **by)

    def _bump(self, request: requests.Bump, by: Reply) -> None:
        units = {each.name: each.unit for each in self._monitor.setup.model.analytes}
        name, bump = request.analyte, self._monitor.reporter.bump
        if name not in units:
            raise InputError(f"the model has no analyte {name!r:.80}. {suggestion(name, units)}")
        if request.concentration and not units[name]:
            raise InputError(f"the model has no amounts for {name}. Give no concentration")
        if bump.trial:
            raise InputError(f"a bump test with {bump.trial.analyte} is under way")
        bump.trial = Trial(analyte=name, expected=request.concentration, allowed=request.seconds)
        text = f"a bump test began: {name} must be read within {request.seconds:g} s"
        self._monitor.outbox.health("daemon", True, text, **by)
