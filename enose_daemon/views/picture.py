"""What a subscriber knows of one instrument now. The terminal view and the live page draw it."""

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

PATIENCE = 2.5  # two heartbeats missed
RECENT = 30
_TICK = 0.25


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
    interval: str
    limits: list[dict[str, Any]]
    limits_text: str


@dataclass(frozen=True)
class Picture:
    name: str
    silent: bool = False
    status: dict[str, Any] = field(default_factory=dict)  # the daemon's, kept fresh by messages
    recent: tuple[Message, ...] = ()

    def after(self, message: Message) -> "Picture":
        match message["topic"]:
            case "heartbeat":
                return replace(self, name=message["instrument"], status=self.status | message)
            case "reading":
                return replace(self, status=self.status | {"reading": message})
            case topic:
                recent = (*self.recent, message)[-RECENT:]
                return replace(self, silent=topic == "silence", recent=recent)

    def silenced(self) -> "Picture":
        return replace(self, silent=True)

    @property
    def state(self) -> str:
        state = "silent" if self.silent else self.status.get("state", "connecting")
        # A reading can be newer than the last heartbeat.
        return "no-reading" if state == "watching" and self.reading.status == "invalid" else state

    @property
    def reading(self) -> Result:
        """Never the last word of a daemon that has since fallen silent."""
        if self.silent:
            return invalid("the daemon is silent")
        if "reading" not in self.status:
            return invalid("waiting for the daemon")
        return Result.model_validate(self.status["reading"])

    def rows(self) -> list[Row]:
        reading = self.reading
        return [self._row(analyte, reading) for analyte in self.status.get("analytes", ())]

    def _row(self, analyte: dict[str, Any], reading: Result) -> Row:
        name, unit = analyte["name"], analyte.get("unit")
        found = next((each for each in reading.analytes if each.name == name), None)
        amount = amount_in(reading, name, unit, calibrated=True)
        limits = [limit for limit in self.status["limits"] if limit["analyte"] == name]
        return Row(
            name=name,
            unit=unit,
            high=analyte.get("high"),
            found=found is not None,
            alarming=any(x["analyte"] == name and x["present"] for x in self.status["alarms"]),
            amount=amount,
            now=_amount(found) if found else "no reading" if amount is None else "not detected",
            interval=_interval(found) if found else "",
            limits=limits,
            limits_text=", ".join(map(describe_limit, limits)),
        )


def _amount(found: Finding) -> str:
    if found.concentration is None:
        return "present"
    return f"{'≥ ' if found.over_range else ''}{number(found.concentration)} {found.unit}"


def _interval(found: Finding) -> str:
    if found.low is None or found.high is None or found.over_range:
        return ""
    return f"{number(found.low)} to {number(found.high)}"


def follow(address: Address) -> Iterator[Picture]:
    """The picture at each change, and at least several times a second."""
    yield (picture := Picture(str(address)))
    picture = _refreshed(picture, address)
    since = max(0, picture.status["seq"] - RECENT) if picture.status else None
    outdated = False
    with Subscription(address, since, patience=PATIENCE) as messages:
        while True:
            yield picture
            if message := messages.receive(_TICK):
                picture = picture.after(message)
                routine = message["topic"] in ("reading", "heartbeat")
                outdated |= not routine or "analytes" not in picture.status
            if outdated and not (picture.silent or messages.has_more):
                picture, outdated = _refreshed(picture, messages.address), False


def _refreshed(picture: Picture, address: Address) -> Picture:
    """Only `status` has the model and the limits, and it shows an alarm before a heartbeat does."""
    try:
        status = request(address, "status", timeout=1.0)
    except InputError:
        return picture
    return replace(picture, name=status["instrument"], status=status)
