"""When each kind of cause raises its alarm, and when it lets it recover."""

from collections.abc import Collection

from pydantic import BaseModel

from enose_daemon.alarms.alarm import Alarm
from enose_daemon.alarms.board import Board
from enose_daemon.alarms.duration import exact_duration
from enose_daemon.alarms.evidence import Evidence, amount_in, is_complete, is_stranger
from enose_daemon.alarms.limits import Limit
from enose_daemon.alarms.mean import WindowMean
from enose_daemon.types.result import Result

UNKNOWN_GAS = "unknown-gas"
_OFF_DELAY = Limit.model_fields["off_delay"].default
# Seconds. The very first instant of a change in the air can look like no known gas.
_UNKNOWN_DELAY = 1.0
# An unknown gas alerts again when its response has grown by this factor, which on sensors that
# saturate is twice the gas or more. The rise that follows an alert belongs to that alert.
_MARKED_GROWTH = 1.5
_RISE_SECONDS = 180.0
# A known gas is recognised within this time, however odd its first readings.
_LASTING_SECONDS = 30.0


class Delay(BaseModel):
    """How long the readings have called for a change. Readings that do not tell pause it."""

    seconds: float = 0.0
    running: bool = False

    def passed(self, calling: bool | None, held: float, delay: float) -> bool:
        """`held` is how long the previous reading stood."""
        self.seconds += held if self.running else 0.0
        due = bool(calling) and self.seconds >= delay
        if due or calling is False:
            self.seconds = 0.0
        self.running = bool(calling) and not due
        return due


class LimitRule(BaseModel):
    """A ceiling or a mean."""

    limit: Limit
    unit: str | None
    mean: WindowMean | None = None
    amount: float | None = None  # in the previous reading
    delay: Delay = Delay()

    def judge(self, evidence: Evidence, held: float, calibrated: bool, board: Board) -> None:
        limit, result = self.limit, evidence.result
        value = self._measure(result, held, calibrated)
        if not board.is_present(limit.id):
            high = None if value is None else value >= limit.above
            if self.delay.passed(high, held, limit.on_delay):
                board.raise_(self._alarm(value, result))
            return
        low = None if value is None else value < limit.recovers_below
        board.raise_(self._alarm(value, result))
        is_ruled_out = limit.sudden_only or evidence.hidden.get(limit.analyte, 0.0) < limit.above
        is_sure = is_complete(result) and is_ruled_out
        if self.delay.passed(low and (is_sure or None), held, limit.off_delay):
            board.recover(limit.id)

    def _measure(self, result: Result, held: float, calibrated: bool) -> float | None:
        if self.mean is not None and self.amount is not None:
            self.mean.add(self.amount, held)
        self.amount = amount_in(result, self.limit.analyte, self.unit, calibrated)
        return self.amount if self.mean is None or self.amount is None else self.mean.value()

    def _alarm(self, value: float | None, result: Result) -> Alarm:
        limit = self.limit
        mean = f" as a mean over {exact_duration(limit.window)}" if limit.window else ""
        return Alarm(
            id=limit.id,
            kind="gas",
            severity=limit.severity,
            text=f"{limit.analyte} above {limit.above:g} {self.unit}{mean}",
            analyte=limit.analyte,
            value=value,
            peak=value,
            unit=self.unit,
            above=limit.above,
            window=limit.window,
            in_doubt=any(found.name == limit.analyte for found in result.suspects) or None,
        )


class UnmeasuredRule(BaseModel):
    """Gas that no limit can judge: an unknown one, or one past its range with no ceiling."""

    delays: dict[str, Delay] = {}  # one for each alarm whose cause is present
    strange: Delay = Delay()
    alerted_strength: float | None = None  # of the unknown gas's response, at its last alert
    since_alert: float = 0.0
    unknown_seconds: float = 0.0  # since its alarm was raised

    def judge(
        self, evidence: Evidence, held: float, ceilings: Collection[str], board: Board
    ) -> None:
        result = evidence.result
        seen = {alarm.id: alarm for alarm in _unmeasured(result, ceilings)}
        lasting = self.strange.passed(UNKNOWN_GAS in seen, held, _UNKNOWN_DELAY)
        if not (lasting or UNKNOWN_GAS in self.delays):
            seen.pop(UNKNOWN_GAS, None)
        for alarm in seen.values():
            board.raise_(alarm)
            self.delays[alarm.id] = Delay()
        for alarm_id, delay in list(self.delays.items()):
            is_gone = is_complete(result) and not (
                alarm_id == UNKNOWN_GAS and self._stays(evidence)
            )
            if alarm_id not in seen and delay.passed(is_gone or None, held, _OFF_DELAY):
                board.recover(alarm_id)
                del self.delays[alarm_id]
        if UNKNOWN_GAS in seen:
            self._follow_growth(evidence.strength, held, board)
        elif UNKNOWN_GAS not in self.delays:
            self.alerted_strength, self.unknown_seconds = None, 0.0

    def _stays(self, evidence: Evidence) -> bool:
        """An unknown gas that has lasted may come to fit a mixture, and still be there."""
        has_lasted = self.unknown_seconds >= _LASTING_SECONDS
        has_halved = evidence.strength <= (self.alerted_strength or 0.0) / 2
        return has_lasted and not has_halved and evidence.result.status != "none"

    def _follow_growth(self, strength: float, held: float, board: Board) -> None:
        self.since_alert += held
        self.unknown_seconds += held
        if self.alerted_strength is None:
            self.alerted_strength, self.since_alert = strength, 0.0
        elif self.since_alert < _RISE_SECONDS:
            self.alerted_strength = max(self.alerted_strength, strength)
        elif strength > _MARKED_GROWTH * self.alerted_strength:
            self.alerted_strength, self.since_alert = strength, 0.0
            board.renew(UNKNOWN_GAS)


def _unmeasured(result: Result, ceilings: Collection[str]) -> list[Alarm]:
    alarms = [
        Alarm(
            id=f"{found.name}-over-range",
            kind="gas",
            severity="high",
            text=f"{found.name} beyond its calibrated range",
            analyte=found.name,
            in_doubt=found not in result.analytes or None,
        )
        for found in (*result.analytes, *result.suspects)
        if found.over_range and found.name not in ceilings
    ]
    if is_stranger(result):
        text = "a gas that the model does not know"
        hints = result.model_dump(include={"nearest", "source", "times_seen"})
        alarms.append(Alarm(id=UNKNOWN_GAS, kind="unknown", severity="high", text=text, **hints))
    return alarms
