"""A daemon's two sockets and its alarms, with a test deciding what is sent and what is lost."""

import threading
import time

import zmq

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.client import Address
from enose_daemon.messages import decode_map, encode, encode_map, envelope
from enose_daemon.service.storage.summary import Summary
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR
from tests.alarms.air import ANALYTES

PAGE = 50


class Puppet:
    def __init__(self, name="cabin", analytes=ANALYTES, limits=({"above": 20},)):
        self.name, self.analytes = name, analytes
        self.limits = [Limit(analyte=analytes[0].name, off_delay=0, **each) for each in limits]
        self.alarms = AlarmEngine(self.limits, analytes)
        self.journal_id, self.journal, self.oldest = "first", [], 1
        self.masked, self.extra_status, self.raised_at = {}, {}, {}
        self.summary = Summary(None)
        self.answering = True
        self.address = Address("tcp://127.0.0.1:*", "tcp://127.0.0.1:*")
        self._lock = threading.RLock()
        self._thread = None
        self.smell(CLEAN_AIR)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._context = zmq.Context()
        self._publisher = self._context.socket(zmq.PUB)
        self._control = self._context.socket(zmq.ROUTER)
        self._publisher.bind(self.address.publish)
        self._control.bind(self.address.control)
        self.address = Address(
            *(s.last_endpoint.decode() for s in (self._publisher, self._control))
        )
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def stop(self):
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._thread = None
            self._context.destroy(linger=0)

    def record(self, topic="health", lost=False, **fields):
        with self._lock:
            place = {"journal": self.journal_id, "seq": len(self.journal) + 1}
            self.journal.append(self._message(topic, **{"text": "news", **fields, **place}))
            if self._thread and not lost:
                self._publisher.send_multipart(encode(self.journal[-1]))

    def publish(self, topic, **fields):
        with self._lock:
            message = self._message(topic, **fields)
            if "status" in message:
                self.summary.take(message)
            self._publisher.send_multipart(encode(message))

    def smell(self, result):
        with self._lock:
            self.reading = result
            self._announce(self.alarms.observe(time.monotonic(), result))

    def _dated(self, alarm):
        return alarm | {"raised_at": self.raised_at.setdefault(alarm["id"], time.time())}

    def _announce(self, alerts, **who):
        for topic, fields in alerts:
            self.record(topic, **self._dated(fields), **who)
        return {"changed": [fields for _, fields in alerts]}

    def _message(self, topic, **fields):
        return envelope(topic, self.name, time.time(), fields)

    def _serve(self):
        while not self._stopping.is_set():
            asked = self._control.poll(100)
            with self._lock:
                if asked:
                    *route, body = self._control.recv_multipart()
                    if self.answering:
                        self._control.send_multipart([*route, encode_map(self._reply(body))])
                self.publish("heartbeat", **self._heartbeat())
                self.publish("reading", **self.reading.fields())

    def _heartbeat(self):
        return {
            "journal": self.journal_id,
            "seq": len(self.journal),
            "state": self.alarms.state,
            "alarms": [self._dated(alarm) for alarm in self.alarms.alarms()],
            "baseline": "unverified",
            "masked": self.masked,
            "publish": self.address.publish.replace("127.0.0.1", "0.0.0.0"),
            "control": self.address.control.replace("127.0.0.1", "0.0.0.0"),
        }

    def _reply(self, body):
        try:
            answer = self._answer(decode_map(body))
        except InputError as error:
            return {"ok": False, "error": str(error)}
        return {
            "ok": True,
            "instrument": self.name,
            "time": time.time(),
            **self._heartbeat(),
            **answer,
        }

    def _answer(self, request):
        if request["command"] == "since":
            return {"messages": self.journal[max(request["seq"], self.oldest - 1) :][:PAGE]}
        if request["command"] == "ack":
            alerts = self.alarms.acknowledge(request.get("id"))
            return self._announce(alerts, operator=request.get("operator"))
        if request["command"] == "readings":
            periods = [vars(each) for each in self.summary.unsaved if each.id > request["after"]]
            return {"periods": periods[:2000]}
        return {
            **self.extra_status,
            "reading": self.reading.fields(),
            "channels": [f"s{number}" for number in range(1, 9)],
            "analytes": [analyte.model_dump() for analyte in self.analytes],
            "limits": [limit.model_dump() for limit in self.limits],
            "no_limit": [analyte.name for analyte in self.analytes[1:]],
        }
