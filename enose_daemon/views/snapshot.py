"""What a subscriber knows of one instrument now. The terminal view and the live page draw it."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from enose_daemon.alarms.evidence import amount_in
from enose_daemon.client import Address, Subscription, request
from enose_daemon.messages import Message
from enose_daemon.service.wording import number
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import Finding, Result, invalid
from enose_daemon.views.cautions import describe_limit
from enose_daemon.views.quantities import duration

PATIENCE = 2.5  # two heartbeats missed
RECENT = 30
_TICK = 0.25
_OF_THE_AIR = ("reading", "state", "zero_due_in", "bump_due_in")
_STATUS_SECONDS = 10.0  # what only `status` tells is asked for again after this long


@dataclass(frozen=True)
class Row:
    """One of the model's analytes."""

    name: str
    unit: str | None
    high: float | None
    found: bool
    alarming: bool
    amount: float | None  # None is not known
    now: str
    detail: str  # the interval of an amount, the bound of an absence, or the odds of a candidate
    limits: list[dict[str, Any]]
    limits_text: str


@dataclass(frozen=True)
class Snapshot:
    name: str
    silent: bool = False
    status: dict[str, Any] = field(default_factory=dict)  # the daemon's, kept fresh by messages
    recent: tuple[Message, ...] = ()
    heard_at: float = field(default_factory=time.time)  # when `status` was new, on our own clock

    def after(self, message: Message) -> "Snapshot":
        match message["topic"]:
            case "heartbeat":
                return self.told(self.status | message)
            case "reading":
                return replace(self, status=self.status | {"reading": message})
            case topic:
                # A daemon can restart faster than its silence is noticed.
                interrupted = topic == "silence" or message.get("part") == "daemon"
                known = self.silenced() if interrupted else self
                recent = (*self.recent, message)[-RECENT:]
                return replace(known, silent=topic == "silence", recent=recent)

    def told(self, status: dict[str, Any]) -> "Snapshot":
        name, now = status["instrument"], time.time()
        return replace(self, name=name, silent=False, status=status, heard_at=now)

    def silenced(self) -> "Snapshot":
        """What was said of the air is forgotten, so that it cannot return as the present."""
        status = {key: value for key, value in self.status.items() if key not in _OF_THE_AIR}
        status["alarms"] = [
            {key: value for key, value in alarm.items() if key != "value"}
            for alarm in status.get("alarms", ())
        ]
        return replace(self, silent=True, status=status)

    def unless_stale(self) -> "Snapshot":
        """The follower notices silence only while it runs, and a laptop may have slept."""
        return self.silenced() if abs(time.time() - self.heard_at) > 2 * PATIENCE else self

    @property
    def now(self) -> float:
        """The time on the daemon's clock."""
        return self.status.get("time", self.heard_at) + time.time() - self.heard_at

    @property
    def state(self) -> str:
        """The heartbeat's, or `silent`, `connecting` or `unacknowledged`."""
        state = "silent" if self.silent else self.status.get("state", "connecting")
        if state != "watching":
            return state
        if self.reading.status == "invalid":  # a reading can be newer than the last heartbeat
            return "no-reading"
        ended = any(alarm["state"] == "recovered" for alarm in self.status["alarms"])
        return "unacknowledged" if ended else state

    @property
    def reading(self) -> Result:
        """Never the last word of a daemon that has since fallen silent."""
        if self.silent:
            return invalid("the daemon is silent")
        if "reading" not in self.status:
            return invalid("waiting for the daemon")
        return Result.model_validate(self.status["reading"])

    def upkeep(self) -> list[str]:
        """When a zero and a bump test are due, and who is called."""
        notes = [
            f"{task} is due {f'in {duration(left)}' if left > 0 else 'now'}."
            for task, key in (("A zero", "zero_due_in"), ("A bump test", "bump_due_in"))
            if (left := self.status.get(key)) is not None
        ]
        notifiers = self.status.get("notifiers")
        if notifiers is None or self.silent:
            return notes
        states = [f"Notifier {x['name']}: {x['failure'] or 'working'}." for x in notifiers]
        return notes + (states or ["No notifier is running, so an alarm calls nobody."])

    def rows(self) -> list[Row]:
        reading = self.reading
        return [self._row(analyte, reading) for analyte in self.status.get("analytes", ())]

    def _row(self, analyte: dict[str, Any], reading: Result) -> Row:
        name, unit = analyte["name"], analyte.get("unit")
        amount = amount_in(reading, name, unit, calibrated=True)
        now, detail = _words(name, unit, amount, reading)
        limits = [limit for limit in self.status["limits"] if limit["analyte"] == name]
        return Row(
            name=name,
            unit=unit,
            high=analyte.get("high"),
            found=any(each.name == name for each in reading.analytes),
            alarming=any(x["analyte"] == name and x["present"] for x in self.status["alarms"]),
            amount=amount,
            now=now,
            detail=detail,
            limits=limits,
            limits_text=", ".join(map(describe_limit, limits)),
        )


def _words(name: str, unit: str | None, amount: float | None, reading: Result) -> tuple[str, str]:
    for found in reading.analytes:
        if found.name == name:
            return _amount(found), _interval(found)
    for candidate in reading.candidates or ():
        for found in candidate.analytes:
            if found.name == name:
                return f"perhaps {_amount(found)}", f"{100 * candidate.probability:.0f} % likely"
    if amount is None:
        return "no reading", ""
    bound = (reading.below or {}).get(name)
    return "not detected", "" if bound is None else f"below {number(bound)} {unit}"


def _amount(found: Finding) -> str:
    if found.concentration is None:
        return "present"
    return f"{'≥ ' if found.over_range else ''}{number(found.concentration)} {found.unit}"


def _interval(found: Finding) -> str:
    if found.low is None or found.high is None or found.over_range:
        return ""
    return f"90 %: {number(found.low)} to {number(found.high)}"


def follow(address: Address) -> Iterator[Snapshot]:
    """The snapshot at each change, and at least several times a second."""
    Subscription(address).close()  # a bad key or endpoint is an error, and no silence
    yield (snapshot := Snapshot(str(address)))
    # The recent messages are counted back from the newest, which only the daemon can name.
    while "seq" not in (snapshot := _refreshed(snapshot, address)).status:
        yield snapshot.unless_stale()
        time.sleep(_TICK)
    outdated, asked_at = False, time.monotonic()
    with Subscription(
        address, max(0, snapshot.status["seq"] - RECENT), patience=PATIENCE
    ) as messages:
        while True:
            yield snapshot
            if message := messages.receive(_TICK):
                snapshot = snapshot.after(message)
                outdated |= message["topic"] not in ("reading", "heartbeat")
            outdated |= time.monotonic() - asked_at > _STATUS_SECONDS
            if outdated and not (snapshot.silent or messages.has_more):
                snapshot = _refreshed(snapshot, messages.address)
                outdated, asked_at = False, time.monotonic()


def _refreshed(snapshot: Snapshot, address: Address) -> Snapshot:
    """Only `status` has the model and the limits, and it shows an alarm before a heartbeat does."""
    try:
        return snapshot.told(request(address, "status", timeout=1.0))
    except InputError:
        return snapshot
