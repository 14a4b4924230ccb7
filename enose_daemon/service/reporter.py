"""From results, in the order of sample time, to readings, events and alerts."""

import math
import time
from typing import Any

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Severity
from enose_daemon.service.backlog import Job
from enose_daemon.service.bump import BumpTest, Verdict
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState
from enose_daemon.service.unknowns import Unknowns
from enose_daemon.stream.outputs import ChannelChange, EventEnd, EventStart, Reading
from enose_daemon.types.result import Result, invalid

REPEAT_SECONDS = 2.0


class Reporter:
    def __init__(self, setup: Setup, saved: SavedState, outbox: Outbox) -> None:
        """Raises ValueError if `saved` is damaged."""
        self._setup, self._outbox = setup, outbox
        self.alarms = AlarmEngine(setup.config.alarm, setup.model.analytes, saved.alarms)
        self.bump = BumpTest.model_validate(saved.bump)
        self.bump.since_pass += max(0.0, time.time() - (saved.saved_at or math.inf))
        self.unknowns = Unknowns(setup.model, saved.unknowns)
        self.masked = dict(saved.masked)
        self._event = saved.open_event
        self.reading: dict[str, Any] = {}
        self._shown, self._shown_at = self.reading, 0.0

    def use(self, setup: Setup) -> None:
        self.alarms = AlarmEngine(setup.config.alarm, setup.model.analytes, self.alarms.save())
        self.unknowns.use(setup.model)
        self._setup = setup

    def apply(self, job: Job) -> None:
        match job.output, job.result:
            case Reading() as reading, Result() as result:
                if reading.event is None and result.status != "invalid":
                    self.end_event(invalid("the model was changed"))  # and does not see it
                if job.pattern is not None:
                    result = self.unknowns.recognise(job.pattern, result)
                self.observe(None if math.isnan(reading.time) else reading.time, result)
            # One that is open goes on: a model of another layout has to find it anew.
            case EventStart(start=start, detected_at=detected_at), _ if not self._event:
                number = self._outbox.journal.events = self._outbox.journal.events + 1
                self._event = {"event_id": number, "start": start, "detected_at": detected_at}
                self._outbox.record("event.start", self._event)
            case EventEnd() as end, Result() as result:
                self.end_event(self.unknowns.count(end.subject, end.stamp(result), time.time()))
            case ChannelChange(channel=column, fault=fault), _:
                self._change_channel(job.model.channels[column], fault)

    def observe(self, sample_time: float | None, result: Result) -> None:
        """`sample_time` is None for a reading that no sample gave."""
        if self.reading.get("reason") == "warm-up" != result.reason:
            self._outbox.save_soon()  # a restart into gas must find this baseline
        self.reading = result.fields()
        if self._event:
            self.reading["event_id"] = self._event["event_id"]
        is_news = bool(self._event) or self.reading != self._shown
        self._shown = dict(self.reading)
        if sample_time is not None:
            self.reading["sample_time"] = sample_time
        self._show_reading(is_news)
        self._outbox.alert(self.alarms.observe(sample_time, result))
        self._report_bump(self.bump.observe(result))

    def end_event(self, result: Result) -> None:
        if event := self._event:
            self._event = None
            self.reading.pop("event_id", None)
            self._outbox.record("event.end", {**result.fields(), **event})
            if result.status == "invalid":
                self.incident("event", f"event {event['event_id']} has no result: {result.reason}")

    def forget_device(self, reason: str) -> None:
        self.masked = {}
        self.end_event(invalid(reason))

    def advance(self, seconds: float) -> None:
        self._show_reading(is_news=False)
        self._outbox.alert(self.alarms.advance(seconds))
        self._report_bump(self.bump.advance(seconds))
        self.fault("bump", self.bump.fault(self._setup.config.bump.every))

    def fault(self, name: str, text: str | None, severity: Severity = "high") -> None:
        self._outbox.alert(self.alarms.fault(name, text, severity))

    def incident(self, name: str, text: str) -> None:
        """A fault that is over at once, and stays on the board until it is acknowledged."""
        self.fault(name, text)
        self.fault(name, None)

    def save(self) -> dict[str, Any]:
        return {
            "alarms": self.alarms.save(),
            "bump": self.bump.model_dump(),
            "unknowns": self.unknowns.save(),
            "masked": self.masked,
            "open_event": self._event,
        }

    def _show_reading(self, is_news: bool) -> None:
        now = time.monotonic()
        if is_news or now - self._shown_at >= REPEAT_SECONDS:
            self._shown_at = now
            self._outbox.publish("reading", self.reading)

    def _change_channel(self, name: str, fault: str | None) -> None:
        if fault is None:
            self.masked.pop(name, None)
        else:
            self.masked[name] = fault
        text = f"channel {name} is masked: {fault}" if fault else f"channel {name} is back in use"
        self._outbox.health("channel", fault is None, text, channel=name)

    def _report_bump(self, verdict: Verdict | None) -> None:
        if verdict:
            verdict["time"] = time.time()
            self._outbox.health("bump", **verdict)
            self.fault("bump", self.bump.fault(self._setup.config.bump.every))
