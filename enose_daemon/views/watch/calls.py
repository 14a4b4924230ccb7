"""Which messages call a person: news at once, and reminders of what nobody has acknowledged."""

from dataclasses import dataclass

from enose_daemon.messages import Message, envelope

UNACKNOWLEDGED = ("active", "recovered")


@dataclass
class Call:
    """What people were last told of one alarm that stands unacknowledged."""

    state: str
    told_at: float
    changed_at: float  # when its cause last came or went, told or not
    activations: int
    wavering: bool = False  # it has recovered and come back


class Calls:
    """`interval` is the seconds between reminders. With 0 there are none, and every alert calls.

    An alarm that has recovered and come back calls only by its reminders until it settles. So that
    this is safe, the last word is never "recovered" while the cause is present.
    """

    def __init__(self, interval: float, calls: dict[str, Call]) -> None:
        self._interval, self._calls = interval, calls
        self._silence: Message | None = None

    def due(self, message: Message | None, now: float) -> list[Message]:
        """The messages to deliver, given the one that was just received, if any."""
        topic = message["topic"] if message else ""
        if message and topic == "heartbeat":
            return self._review(message, now)
        if message and topic.startswith("alert."):
            return [message] if self._is_news(message, now) else []
        if message and topic in ("silence", "contact", "gap"):
            self._silence = {**message, "time": now} if topic == "silence" else None
            return [message]
        if self._silence and self._has_passed(self._silence["time"], now):
            self._silence["time"] = now
            return [{**self._silence, "reminder": True}]
        return []

    def _is_news(self, alarm: Message, now: float) -> bool:
        state = alarm["state"]
        if state not in UNACKNOWLEDGED:
            self._calls.pop(alarm["id"], None)
            return True
        call = self._calls.get(alarm["id"])
        activations = alarm.get("activations", 1)  # older journals have none
        came_or_went = call is not None and (state == "recovered" or activations > call.activations)
        if call and call.wavering and self._interval and came_or_went:
            call.changed_at, call.activations = now, activations
            return False
        came_back = (
            call is not None and state == "active" and (call.wavering or call.state != state)
        )
        self._calls[alarm["id"]] = Call(state, now, now, activations, wavering=came_back)
        return True

    def _review(self, heartbeat: Message, now: float) -> list[Message]:
        """A heartbeat also shows the alarms whose alerts came before we began, or were lost."""
        standing = {x["id"]: x for x in heartbeat["alarms"] if x["state"] in UNACKNOWLEDGED}
        for name in self._calls.keys() - standing.keys():
            del self._calls[name]
        due = []
        for name, alarm in standing.items():
            call = self._calls.get(name)
            topic, instrument = f"alert.{alarm['kind']}", heartbeat["instrument"]
            alert = envelope(topic, instrument, heartbeat["time"], {**alarm, "seq": None})
            if call is None or (call.state, alarm["state"]) == ("recovered", "active"):
                self._is_news(alarm, now)
                due.append(alert)
            elif self._remind(call, alarm["state"], now):
                due.append({**alert, "reminder": True})
        return due

    def _remind(self, call: Call, state: str, now: float) -> bool:
        # The reminder of a wavering alarm waits for its return, or for a recovery that lasts.
        unsettled = state == "recovered" and not self._has_passed(call.changed_at, now)
        if unsettled or not self._has_passed(call.told_at, now):
            return False
        call.state, call.told_at = state, now
        call.wavering &= state == "active"
        return True

    def _has_passed(self, then: float, now: float) -> bool:
        """A clock that was set back brings a reminder forward, and never puts one off."""
        return self._interval > 0 and abs(now - then) >= self._interval
