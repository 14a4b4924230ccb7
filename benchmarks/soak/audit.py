"""Holds what subscribers heard during a soak against the journal."""

from collections import Counter
from collections.abc import Iterable, Iterator

import zmq

from benchmarks.rig import Rig
from benchmarks.soak.pager import Pager
from enose_daemon.client import Address, Subscription
from enose_daemon.client.sockets import connect
from enose_daemon.messages import Message, decode
from enose_daemon.service.storage.journal import read_journal


class Witness:
    """A client that can stall, and a bare socket that hears whatever was published."""

    def __init__(self, address: Address) -> None:
        self.stalled = False
        self.followed: list[Message] = []
        self.overheard: list[Message] = []
        self._client = Subscription(address, since=0)
        self._socket = connect(zmq.SUB, address.publish, None)

    def listen(self) -> None:
        while self._socket.poll(0):
            self.overheard.append(decode(self._socket.recv_multipart()))
        if not self.stalled and (message := self._client.receive(0)):
            self.followed.append(message)

    def close(self) -> None:
        self._client.close()
        self._socket.close()


def audit(daemon: Rig, witness: Witness, acknowledged: set[int], tally: Counter[str]) -> list[str]:
    journal = list(read_journal(daemon.state_dir))

    def caught_up() -> bool:
        witness.listen()
        return all(len(_numbered(each)) >= len(journal) for each in followers.values())

    followers = {"steady": daemon.messages, "stalling": witness.followed}
    daemon.until(caught_up)
    tally.update(f"journaled {message['topic']}" for message in journal)
    standing = {alarm["id"] for alarm in daemon.ask("status")["alarms"]}
    violations = [*_misplaced_alerts(journal, acknowledged, standing), *_spoiled_events(journal)]
    if [message["seq"] for message in journal] != list(range(1, len(journal) + 1)):
        violations.append("the journal's numbers do not rise by one")
    for name, heard in followers.items():
        if _numbered(heard)[: len(journal)] != journal:
            violations.append(f"the {name} subscriber did not get the journal once and in order")
    for message in _numbered(witness.overheard):
        if message["seq"] <= len(journal) and message != journal[message["seq"] - 1]:
            violations.append(f"published, and then lost from the journal: {message}")
    if "Traceback" in daemon.log:
        violations.append(daemon.log[daemon.log.index("Traceback") :][:2000])
    return violations


def audit_delivery(daemon: Rig, pager: Pager, tally: Counter[str]) -> list[str]:
    """Every journaled alert must have reached the command, and for the last time in its turn."""
    alerts = [x for x in read_journal(daemon.state_dir) if x["topic"].startswith("alert.")]
    daemon.until(lambda: alerts[-1] in pager.delivered())
    delivered = [each for each in _numbered(pager.delivered()) if each["seq"] <= alerts[-1]["seq"]]
    last_times = list({each["seq"]: each for each in reversed(delivered)}.values())[::-1]
    tally["alerts delivered"] = len(last_times)
    tally["alerts delivered again"] = len(delivered) - len(last_times)
    tally["notifier faults"] = sum((x["id"], x["state"]) == ("notifier", "active") for x in alerts)
    violations = [f"nobody was told: {alert}" for alert in alerts if alert not in last_times]
    if not violations and last_times != alerts:
        violations.append(f"alerts came out of order: {[each['seq'] for each in delivered]}")
    return violations


def _numbered(messages: Iterable[Message]) -> list[Message]:
    journaled = ("event.", "alert.", "health")
    return [each for each in messages if each["topic"].startswith(journaled) and each["seq"]]


def _misplaced_alerts(
    journal: list[Message], acknowledged: set[int], standing: set[str]
) -> Iterator[str]:
    states: dict[str, str] = {}
    for message in journal:
        if message.get("missed"):  # the journal lacks changes that were published
            states.clear()
        if not message["topic"].startswith("alert."):
            continue
        if message["state"] == states.get(message["id"]):
            yield f"an alert was repeated: {message}"
        asked_for = message["seq"] in acknowledged or states.get(message["id"]) == "acknowledged"
        if message["state"] == "cleared" and not asked_for:
            yield f"an alarm cleared by itself: {message}"
        states[message["id"]] = message["state"]
    for alarm, state in states.items():
        if state != "cleared" and alarm not in standing:
            yield f"the alarm {alarm} was last {state}, and has vanished"


def _spoiled_events(journal: list[Message]) -> Iterator[str]:
    counts = Counter(
        (each["topic"], each["event_id"]) for each in journal if "event." in each["topic"]
    )
    yield from (f"{key} was journaled {count} times" for key, count in counts.items() if count > 1)
    for message in journal:
        if message["topic"] == "event.end" and message["status"] == "invalid":
            yield f"an event got no result: {message}"
