"""Prometheus metrics, drawn from the messages that the daemon publishes."""

import math
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, ProcessCollector, start_http_server
from prometheus_client.core import GaugeMetricFamily as Gauge

from enose_daemon.alarms.evidence import amount_in
from enose_daemon.messages import Message
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import Result, invalid

_STATES = ("watching", "no-reading", "fault", "alarm")
_STATUSES = ("none", "identified", "unknown", "invalid")


class Metrics:
    """Serves `/metrics` from a thread. Set `analytes` to the model's, at each load."""

    def __init__(self, address: str, port: int) -> None:
        self.analytes: Sequence[Analyte] = ()
        self._reading: Message = invalid("no reading yet").fields()
        self._heartbeat: Message | None = None
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        self._samples = Counter("enose_samples", "Samples read", registry=registry)
        self._messages = Counter("enose_messages", "Messages sent", ["topic"], registry=registry)
        try:
            self._server, _ = start_http_server(port, address, registry)
        except OSError as error:
            raise InputError(
                f"cannot serve metrics on {address}:{port}: {error.strerror}. "
                "Choose another under [metrics]"
            ) from error

    def observe(self, message: Message) -> None:
        self._messages.labels(message["topic"]).inc()
        if message["topic"] == "reading":
            self._reading = message
        elif message["topic"] == "heartbeat":
            self._heartbeat = message

    def count_samples(self, count: int) -> None:
        self._samples.inc(count)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def collect(self) -> Iterator[Gauge]:
        yield from _air(Result.model_validate(self._reading), self.analytes)
        if self._heartbeat is not None:
            yield from _instrument(self._heartbeat)


def _air(result: Result, analytes: Sequence[Analyte]) -> Iterator[Gauge]:
    yield _one_of(
        "enose_reading", "The current result's status", "status", _STATUSES, result.status
    )
    amounts = Gauge("enose_concentration", "NaN is no reading", labels=["analyte", "unit"])
    for analyte in analytes:
        if analyte.unit is not None:
            amount = amount_in(result, analyte.name, analyte.unit, calibrated=True)
            amounts.add_metric([analyte.name, analyte.unit], math.nan if amount is None else amount)
    yield amounts


def _instrument(heartbeat: Message) -> Iterator[Gauge]:
    yield _one_of("enose_state", "The instrument's state", "state", _STATES, heartbeat["state"])
    labels = ["id", "kind", "severity", "state"]
    alarms = Gauge("enose_alarm", "1 for each alarm that is not cleared", labels=labels)
    for alarm in heartbeat["alarms"]:
        alarms.add_metric([alarm[label] for label in labels], 1)
    yield alarms
    yield Gauge("enose_masked_channels", "Channels out of use", len(heartbeat["masked"]))
    yield Gauge("enose_baseline_verified", "1 if so", heartbeat["baseline"] == "verified")
    yield Gauge("enose_heartbeat_timestamp_seconds", "The last heartbeat", heartbeat["time"])


def _one_of(name: str, meaning: str, label: str, choices: Sequence[str], chosen: str) -> Gauge:
    gauge = Gauge(name, meaning, labels=[label])
    for choice in choices:
        gauge.add_metric([choice], choice == chosen)
    return gauge
