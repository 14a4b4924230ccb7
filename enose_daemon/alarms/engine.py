"""Results, faults and operators' commands in; alerts out. It reads no clock and does no I/O."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from enose_daemon.alarms.alarm import Alarm
from enose_daemon.alarms.board import Board
from enose_daemon.alarms.evidence import Evidence, is_planned_pause
from enose_daemon.alarms.limits import Limit, Severity
from enose_daemon.alarms.mean import WindowMean
from enose_daemon.alarms.rules import LimitRule, UnmeasuredRule
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result, invalid

BLIND = "blind"
# Seconds without a valid reading that make the instrument blind.
BLIND_AFTER = 60.0
BLIND_AFTER_PLANNED = 1800.0
# A longer step between two readings is a gap in the samples, and counts as no more than this.
LONGEST_HOLD = 300.0
# But a step like the one before it is a slow device's period, up to about an hour.
LONGEST_PERIOD = 4000.0

Alert = tuple[str, dict[str, Any]]  # the topic and the fields of a message to journal


class _State(BaseModel):
    board: Board = Board()
    rules: dict[str, LimitRule] = {}
    unmeasured: UnmeasuredRule = UnmeasuredRule()
    time: float | None = None
    step: float = 0.0  # the seconds between the latest two readings
    reading: Result = invalid(Reason.WARM_UP)
    blindness: float = 0.0  # the share of the allowed time without a reading that is used up


class AlarmEngine:
    """Delays and means run on sample time; ages and shelves on what `advance` is told.

    `state` comes from `save`, under any limits and model. A damaged one raises ValueError.
    """

    def __init__(
        self,
        limits: Sequence[Limit],
        analytes: Sequence[Analyte],
        state: Mapping[str, Any] | None = None,
    ) -> None:
        self._state = _State() if state is None else _State.model_validate(state)
        self._board = self._state.board
        self._units = {analyte.name: analyte.unit for analyte in analytes}
        self._limits = {limit.id: limit for limit in limits}
        self._ceilings = {limit.analyte for limit in limits if limit.window is None}
        self._state.rules |= {limit.id: self._rule_for(limit) for limit in limits}
        self._drop_retired_rules()

    def observe(
        self, time: float | None, result: Result, evidence: Evidence | None = None
    ) -> list[Alert]:
        """Each reading, in order. `time` is None for one that no sample gave: a lost device."""
        state, evidence = self._state, evidence or Evidence(result)
        step = 0.0 if time is None or state.time is None else time - state.time
        is_usual = step <= min(1.5 * state.step, LONGEST_PERIOD)
        held = max(0.0, step if is_usual else min(step, LONGEST_HOLD))
        state.time, state.reading, state.step = time, result, step
        for rule in state.rules.values():
            calibrated = self._units.get(rule.limit.analyte) == rule.unit
            rule.judge(evidence, held, calibrated, self._board)
        state.unmeasured.judge(evidence, held, self._ceilings, self._board)
        if evidence.result.status != "invalid":
            state.blindness = 0.0
            self._board.recover(BLIND)
        return self._alerts()

    def advance(self, seconds: float) -> list[Alert]:
        """Real time has passed, by a monotonic clock. Call about once a second."""
        state = self._state
        self._board.advance(seconds)
        if state.reading.status == "invalid" and state.reading.reason != Reason.ZERO_DUE:
            allowed = BLIND_AFTER_PLANNED if is_planned_pause(state.reading) else BLIND_AFTER
            state.blindness += seconds / allowed
            if state.blindness >= 1:
                return self.fault(BLIND, f"no valid reading: {state.reading.reason}")
        return self._alerts()

    def fault(self, alarm_id: str, text: str | None, severity: Severity = "high") -> list[Alert]:
        """The instrument has this fault or, with no `text`, is free of it. Repeats cost nothing."""
        if text is None:
            self._board.recover(alarm_id)
        else:
            self._board.raise_(Alarm(id=alarm_id, kind="fault", severity=severity, text=text))
        return self._alerts()

    def withdraw(self, alarm_id: str) -> None:
        """This fault can no longer arise. The next alerts tell of that."""
        self._board.recover(alarm_id)

    def is_present(self, alarm_id: str) -> bool:
        """Whether the alarm's cause is there."""
        return self._board.is_present(alarm_id)

    def acknowledge(self, name: str | None = None) -> list[Alert]:
        """`name` is an alarm's id or an analyte; None is all. InputError if nothing has it."""
        self._board.acknowledge(name)
        return self._alerts()

    def shelve(self, name: str, seconds: float) -> list[Alert]:
        """Publish nothing more of an alarm for this long; 0 ends that. May raise InputError."""
        self._board.shelve(name, seconds)
        return self._alerts()

    def standing(self) -> list[Alert]:
        """An alert for each alarm that is not cleared, for a journal that missed some."""
        return [self._alert(alarm) for alarm in self._board.alarms.values()]

    def alarms(self) -> list[dict[str, Any]]:
        """Every alarm that is not cleared, the most severe first."""
        ordered = sorted(self._board.alarms.values(), key=lambda alarm: -alarm.rank)
        return [alarm.fields() for alarm in ordered]

    @property
    def state(self) -> str:
        """The instrument in one word. Shelving an alarm does not hide its cause here."""
        causes = {alarm.kind for alarm in self._board.alarms.values() if alarm.present}
        if causes:
            return "fault" if causes == {"fault"} else "alarm"
        return "no-reading" if self._state.reading.status == "invalid" else "watching"

    def save(self) -> dict[str, Any]:
        return self._state.model_dump(mode="json")

    def _rule_for(self, limit: Limit) -> LimitRule:
        """A changed limit keeps the mean so far, if its analyte and window are the same."""
        unit = self._units[limit.analyte]
        rule = LimitRule(limit=limit, unit=unit)
        if limit.window:
            rule.mean = WindowMean(window=limit.window)
        alike = {
            key: old.model_copy(deep=True)
            for key, old in self._state.rules.items()
            if (old.limit.analyte, old.limit.window, old.unit)
            == (limit.analyte, limit.window, unit)
        }
        if limit.id in alike:
            return alike[limit.id].model_copy(update={"limit": limit})
        for old in alike.values():
            rule.mean, rule.amount = old.mean, old.amount
        return rule

    def _drop_retired_rules(self) -> None:
        """A limit that left the config goes on judging its alarm until that has cleared."""
        for key in self._state.rules.keys() - self._limits.keys() - self._board.alarms.keys():
            del self._state.rules[key]

    def _alerts(self) -> list[Alert]:
        alerts = [self._alert(alarm) for alarm in self._board.take_changes()]
        self._drop_retired_rules()
        return alerts

    def _alert(self, alarm: Alarm) -> Alert:
        return f"alert.{alarm.kind}", {**self._state.reading.fields(), **alarm.fields()}
