"""The one way from samples to readings, events and alarms.

`run`, `analyze`, `report` and calibration all drive it, so a bench result predicts the field. It
does no I/O, reads no clock and looks at no later sample.

    samples -> stream -> patterns -> solver -> conclude -> readings, events, alerts

The daemon has workers solve the patterns, and calls `conclude` as their results come in. All others
call `run`, which solves them in between.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from enose_daemon.alarms.engine import BLIND_AFTER_PLANNED, AlarmEngine, Alert
from enose_daemon.alarms.evidence import Evidence
from enose_daemon.alarms.limits import Limit, no_such_analyte
from enose_daemon.inference.solver import Solver
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.stream.opening import Stream, open_stream
from enose_daemon.stream.outputs import Bounds, EventEnd, Output, Reading
from enose_daemon.stream.ring import WINDOW
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block

ZERO_DUE = "zero-due"
# Sample time between readings that repeat the last. Alarms' delays and means advance with them.
QUIET_SECONDS = 10.0
# A due zero stands until every bound is under this share of its limit, so that it does not flicker.
ZERO_DUE_UNTIL = 0.95
# The stream is quicker on pieces whose working arrays stay in the processor's cache.
VALUES_IN_CACHE = 2**16


@dataclass(frozen=True)
class Site:
    """What the pipeline knows of the place that it watches."""

    limits: Sequence[Limit] = ()
    filter_removes: Sequence[str] = ()
    first_air: FirstAir = field(default_factory=FirstAir)

    def lowest_limits(self) -> dict[str, float]:
        """For each analyte, the amount that a reading of clean air must rule out."""
        strict = sorted((x for x in self.limits if not x.sudden_only), key=lambda x: -x.above)
        return {limit.analyte: limit.above for limit in strict}


class Conclusion(NamedTuple):
    """One of the stream's outputs. A reading or an event's end has its final result."""

    output: Output
    result: Result | None = None
    alerts: Sequence[Alert] = ()


class Pipeline:
    """`alarms` and `present` come from `save`. A damaged state raises ValueError.

    With `repeats`, a result that stands is repeated as the daemon publishes it. Limits need that.
    """

    def __init__(
        self,
        model: Model,
        site: Site | None = None,
        alarms: Mapping[str, Any] | None = None,
        present: Iterable[str] = (),
        repeats: bool = False,
    ) -> None:
        self._repeats, self._present = repeats, set(present)
        self._configure(model, site or Site(), None, alarms)

    def use(self, model: Model, site: Site) -> None:
        """Carry on under a new model and limits. After a ValueError, nothing has changed."""
        self._configure(model, site, self.stream.save(), self.alarms.save())

    def restore_stream(self, state: dict[str, Any] | None) -> None:
        """Carry on from a saved stream, or start one afresh. Raises ValueError."""
        self.stream = self._open(self.model, self.site, state)

    def save(self) -> dict[str, Any]:
        present = sorted(self._present)
        return {"stream": self.stream.save(), "alarms": self.alarms.save(), "present": present}

    def zero_due_in(self) -> float | None:
        """Seconds of sample time until a zero is due: 0 if it is, and None if it never will be."""
        if self.alarms.is_present(ZERO_DUE):
            return 0.0
        return self.stream.zero_due_in(self._limits) if self._limits else None

    def run(
        self,
        blocks: Iterable[Block],
        on_block: Callable[[Block, Floats | None], None] | None = None,
    ) -> Iterator[Conclusion]:
        """A whole recording of the model's channels. Each alert has its `sample_time`.

        `on_block` is shown each block, and the baseline after it.
        """
        solver, since, has_reading = Solver(self.model.analytes, self.model.engine), math.inf, False
        for outputs in self.outputs_of(blocks, on_block):
            for output, result in zip(outputs, results_of(outputs, solver), strict=True):
                if not isinstance(output, Reading):
                    yield self.conclude(output, result)
                    continue
                waited = self._pass_time(min(since, output.time), output.time, has_reading)
                _, result, alerts = self.conclude(output, result)
                since, has_reading = output.time, bool(result and result.status != "invalid")
                yield Conclusion(output, result, [*waited, *_timed(alerts, since)])

    def outputs_of(
        self,
        blocks: Iterable[Block],
        on_block: Callable[[Block, Floats | None], None] | None = None,
    ) -> Iterator[list[Output]]:
        """The stream's outputs for each block of a whole recording, and then for its end."""
        rows = 1 + VALUES_IN_CACHE // len(self.model.channels)
        for block in blocks:
            pieces = (block[first : first + rows] for first in range(0, len(block), rows))
            yield [output for piece in pieces for output in self.stream.push(piece)]
            if on_block:
                on_block(block, self.stream.baseline)
        yield self.stream.finish()

    def conclude(self, output: Output, result: Result | None) -> Conclusion:
        """Take each output in order, with the result of its subject if it has one."""
        if result is None or not isinstance(output, Reading | EventEnd):
            return Conclusion(output)
        if isinstance(output, EventEnd):
            return Conclusion(output, output.stamp(_with_bounds(result, output.bounds)))
        time, bounds = None if math.isnan(output.time) else output.time, output.bounds
        alerts = self._judge_zero(bounds) if bounds else []
        result = judged = self._without_phantoms(output, result)
        if result.status == "none" and bounds:
            result = _with_bounds(result, bounds)
            if self.alarms.is_present(ZERO_DUE):
                result = invalid(Reason.ZERO_DUE)
            elif self._is_past_a_limit(bounds.below):
                result = judged = invalid(Reason.SETTLING)
        # In a tail the amounts are foreseen, so only the whole response rules a gas out.
        is_measured = judged.status != "none" and not output.recovering
        hidden = bounds and (bounds.hidden if is_measured else bounds.below)
        if bounds and not bounds.verified:
            hidden = dict.fromkeys(self._limits, math.inf)
        evidence = Evidence(judged, hidden or {}, output.strength)
        return Conclusion(output, result, [*alerts, *self.alarms.observe(time, result, evidence)])

    def _configure(
        self,
        model: Model,
        site: Site,
        stream: dict[str, Any] | None,
        alarms: Mapping[str, Any] | None,
    ) -> None:
        opened = self._open(model, site, stream)
        self.alarms = AlarmEngine(_confirmed(site.limits, model), model.analytes, alarms)
        self.model, self.site, self.stream, self._limits = model, site, opened, site.lowest_limits()
        if not opened.has_anchor:
            self.alarms.withdraw(ZERO_DUE)

    def _open(self, model: Model, site: Site, state: dict[str, Any] | None) -> Stream:
        interval = QUIET_SECONDS if self._repeats or site.limits else math.inf
        return open_stream(model, state, interval, site.filter_removes, site.first_air)

    def _pass_time(self, start: float, end: float, has_reading: bool) -> list[Alert]:
        """With no reading it passes by the second, so that a gap's alarm comes when it is due."""
        seconds = 0 if has_reading else math.ceil(min(end - start, BLIND_AFTER_PLANNED + 1))
        steps = pairwise([*(start + second for second in range(seconds or 1)), end])
        return [x for then, now in steps for x in _timed(self.alarms.advance(now - then), now)]

    def _is_past_a_limit(self, amounts: Mapping[str, float], share: float = 1.0) -> bool:
        return any(amounts.get(name, 0.0) >= share * x for name, x in self._limits.items())

    def _judge_zero(self, bounds: Bounds) -> list[Alert]:
        was_due = self.alarms.is_present(ZERO_DUE)
        if not bounds.verified:
            why = "no air has been verified as clean"
        elif self._is_past_a_limit(bounds.hidden, ZERO_DUE_UNTIL if was_due else 1.0):
            why = "drift since the air was last verified could hide a gas at its limit"
        else:
            return self.alarms.fault(ZERO_DUE, None) if was_due else []
        text = f"{why}. Check the air by other means, then run `enose zero`"
        return self.alarms.fault(ZERO_DUE, text)

    def _without_phantoms(self, reading: Reading, result: Result) -> Result:
        """Sensors recover unevenly, so a tail may look like a gas that was never there."""
        if result.status == "invalid":
            return result
        named = {found.name for found in result.analytes}
        named |= {result.status} if result.status == "unknown" and not result.in_doubt else set()
        suspected = {found.name for found in result.suspects}
        if not reading.recovering:
            self._present = named | suspected
        if named | suspected <= self._present:
            return result
        if result.status == "identified" and named <= self._present:
            return result.model_copy(update={"candidates": None})
        return invalid(Reason.SETTLING)


def results_of(outputs: Sequence[Output], solver: Solver) -> list[Result | None]:
    """The result of each output's subject, with the patterns solved together."""
    subjects = [each.subject if isinstance(each, Reading | EventEnd) else None for each in outputs]
    patterns = [subject for subject in subjects if isinstance(subject, Pattern)]
    answers = iter(solver.solve(patterns) if patterns else ())
    return [next(answers) if isinstance(subject, Pattern) else subject for subject in subjects]


def first_air_of(first_time: float, log: Sequence[Exposure] | None, zero: bool = False) -> FirstAir:
    """For a recording. `zero` declares its start clean, and so does a log with no gas there."""
    is_in_gas = (x.concentration != 0 and (x.start or 0.0) <= first_time for x in log or ())
    is_declared = zero or (log is not None and not any(is_in_gas))
    return FirstAir(Start.DECLARED_CLEAN if is_declared else Start.RECORDING)


def check_filter(model: Model, removes: Sequence[str], source: object) -> None:
    """Refuse a filter that is said to remove a gas that the model lacks."""
    names = [analyte.name for analyte in model.analytes]
    for name in removes:
        if name not in names:
            raise InputError(f"{source}: {no_such_analyte(name, names)}")


def check_bounds(model: Model, site: Site, source: object) -> None:
    """Refuse a limit that no reading of clean air could rule out, even straight after a zero."""
    least = open_stream(model).least_bounds()
    units = {analyte.name: analyte.unit for analyte in model.analytes}
    for place, limit in enumerate(site.limits, 1):
        bound = least.get(limit.analyte, 0.0)
        if not limit.sudden_only and bound >= ZERO_DUE_UNTIL * limit.above:
            raise InputError(
                f"{source}: alarm {place} ({limit.id}): even straight after a zero, "
                f"{bound:g} {units[limit.analyte]} could go unseen. Raise the limit, or set "
                "sudden_only = true to accept that a slow leak may pass it"
            )


def _confirmed(limits: Sequence[Limit], model: Model) -> list[Limit]:
    """A tracking model may misname a gas's first instants, so its alarms wait for a window."""
    settings = model.stream
    if not (isinstance(settings, StreamSettings) and settings.tracking):
        return list(limits)
    least = WINDOW * settings.step
    return [each.model_copy(update={"on_delay": max(each.on_delay, least)}) for each in limits]


def _timed(alerts: Sequence[Alert], time: float) -> list[Alert]:
    return [(topic, fields | {"sample_time": time}) for topic, fields in alerts]


def _with_bounds(result: Result, bounds: Bounds | None) -> Result:
    if result.status != "none" or bounds is None:
        return result
    if not bounds.verified:
        return invalid(Reason.ZERO_DUE)
    return result.model_copy(update={"below": bounds.below})
