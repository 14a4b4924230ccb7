"""From the pipeline's conclusions, in the order of sample time, to messages."""

import math
import time
from typing import Any

from enose_daemon.alarms.limits import Severity
from enose_daemon.pipeline import Pipeline
from enose_daemon.service.bump import BumpTest, Verdict
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.recent_events import RecentEvents
from enose_daemon.service.setup import Setup
from enose_daemon.service.state import SavedState
from enose_daemon.service.unknowns.tracking import Unknowns
from enose_daemon.service.workers.backlog import Job
from enose_daemon.stream.outputs import (
    ChannelChange,
    EventEnd,
    EventStart,
    Reading,
    UnexplainedStart,
)
from enose_daemon.types.reasons import ChannelFault, Reason
from enose_daemon.types.result import Result, invalid

REPEAT_SECONDS = 2.0


class Reporter:
    def __init__(self, setup: Setup, pipeline: Pipeline, saved: SavedState, outbox: Outbox) -> None:
        """Raises ValueError if `saved` is damaged."""
        self._setup, self._pipeline, self._outbox = setup, pipeline, outbox
        self.bump = BumpTest.model_validate(saved.bump)
        self.bump.since_pass += max(0.0, time.time() - (saved.saved_at or math.inf))
        self.unknowns = Unknowns(setup.model, saved.unknowns)
        self.recent_events = RecentEvents.model_validate(saved.recent_events)
        self.recent_events.use(setup.model)
        self._event = saved.open_event
        self.reading: dict[str, Any] = {}
        self._shown, self._shown_at = self.reading, 0.0

    def use(self, setup: Setup) -> None:
        self.unknowns.use(setup.model)
        self.recent_events.use(setup.model)
        self._setup = setup

    def apply(self, job: Job) -> None:
        match job.output, job.result:
            case Reading() as reading, Result() as result:
                if reading.event is None and result.status != "invalid":
                    self.end_event(invalid("the model was changed"))  # and does not see it
                if job.pattern is not None and not result.in_doubt:
                    result = self.unknowns.recognise(job.pattern, result)
                self._conclude(reading, result)
            # One that is open goes on: a model of another layout has to find it anew.
            case EventStart(start=start, detected_at=detected_at), _ if not self._event:
                number = self._outbox.journal.events = self._outbox.journal.events + 1
                self._event = {"event_id": number, "start": start, "detected_at": detected_at}
                self._outbox.record("event.start", self._event)
            case EventEnd() as end, Result() as result:
                result = self._pipeline.conclude(end, result).result or result
                if not result.in_doubt:
                    result = self.unknowns.count(end.subject, result, time.time())
                # A result that an earlier model gave says nothing of this one.
                if self._event and job.model.calibrated_at == self._setup.model.calibrated_at:
                    number = self._event["event_id"]
                    self.recent_events.add(number, end.subject, result, self._setup.model)
                self.end_event(result)
                self._judge_ageing()
            case ChannelChange(channel=column, fault=fault), _:
                self._report_channel(job.model.channels[column], fault)
            case UnexplainedStart() as start, _:
                self._outbox.health("baseline", False, str(start))

    def report_no_reading(self, reason: Reason) -> None:
        """Replace the reading that stands, at once and whatever the samples say."""
        self._conclude(Reading(math.nan, invalid(reason)), invalid(reason))

    def end_event(self, result: Result) -> None:
        if event := self._event:
            self._event = None
            self.reading.pop("event_id", None)
            self._outbox.record("event.end", {**result.fields(), **event})
            if result.status == "invalid" and result.reason != Reason.ZERO_DUE:
                self.incident("event", f"event {event['event_id']} has no result: {result.reason}")

    def advance(self, seconds: float) -> None:
        """Real time has passed."""
        self._show_reading(is_news=False)
        self._outbox.alert(self._pipeline.alarms.advance(seconds))
        self._report_bump(self.bump.advance(seconds))
        self._judge_bump()
        self._judge_ageing()
        if self.unknowns.poll():
            self._outbox.save_soon()

    def fault(self, name: str, text: str | None, severity: Severity = "high") -> None:
        self._outbox.alert(self._pipeline.alarms.fault(name, text, severity))

    def incident(self, name: str, text: str) -> None:
        """A fault that is over at once, and stays on the board until it is acknowledged."""
        self.fault(name, text)
        self.fault(name, None)

    def save(self) -> dict[str, Any]:
        return {
            "bump": self.bump.model_dump(),
            "recent_events": self.recent_events.model_dump(),
            "unknowns": self.unknowns.save(),
            "open_event": self._event,
        }

    def _conclude(self, reading: Reading, solved: Result) -> None:
        _, result, alerts = self._pipeline.conclude(reading, solved)
        assert result is not None
        if self.reading.get("reason") == Reason.WARM_UP != result.reason:
            self._outbox.save_soon()  # a restart into gas must find this baseline
        self.reading = result.fields()
        if self._event:
            self.reading["event_id"] = self._event["event_id"]
        is_news = bool(self._event) or self.reading != self._shown
        self._shown = dict(self.reading)
        if not math.isnan(reading.time):
            self.reading["sample_time"] = reading.time
        self._show_reading(is_news)
        self._outbox.alert(alerts)
        self._report_bump(self.bump.observe(result, self.reading.get("event_id")))

    def _show_reading(self, is_news: bool) -> None:
        now = time.monotonic()
        if is_news or now - self._shown_at >= REPEAT_SECONDS:
            self._shown_at = now
            self._outbox.publish("reading", self.reading)

    def _report_channel(self, name: str, fault: ChannelFault | None) -> None:
        text = f"channel {name} is masked: {fault}" if fault else f"channel {name} is back in use"
        self._outbox.health("channel", fault is None, text, channel=name)

    def _report_bump(self, verdict: Verdict | None) -> None:
        if verdict:
            verdict["time"] = time.time()
            self._outbox.health("bump", **verdict)
            self._judge_bump()

    def _judge_ageing(self) -> None:
        self.fault("ageing", self.recent_events.fault(self._setup.model), "warning")

    def _judge_bump(self) -> None:
        config = self._setup.config
        self.fault("bump", self.bump.fault(config.bump.every, bool(config.alarm)))
