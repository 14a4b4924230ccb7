"""The bump test: proof, with a marker gas, that the whole instrument still answers."""

from typing import Any

from pydantic import BaseModel

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.service.wording import describe_finding
from enose_daemon.types.result import Finding, Result

TOLERANCE = 2.0  # the factor, either way, within which the marker must be read
DEFAULT_EVERY = 30 * 86_400.0
# A reading passes through the tolerance on its way to any higher level, so it counts once steady:
# when the later half of the readings, and at least so many, lie within this factor.
STEADY_READINGS = 3
STEADY_FACTOR = 1.15
MOST_READINGS = 512

Verdict = dict[str, Any]  # the fields of a health message


class Trial(BaseModel):
    """A test that is under way."""

    analyte: str
    expected: float | None
    allowed: float
    elapsed: float = 0.0
    strongest: Finding | None = None
    event_id: int | None = None  # of the last event that was open during the test
    amounts: list[float] = []  # every reading since the marker was first read

    def add(self, found: Finding) -> None:
        amount = found.concentration or 0.0
        if not self.strongest or amount > (self.strongest.concentration or 0.0):
            self.strongest = found
        self.amounts = [*self.amounts[1 - MOST_READINGS :], amount]

    def is_steady(self) -> bool:
        later = self.amounts[len(self.amounts) // 2 :]
        return len(later) >= STEADY_READINGS and max(later) <= STEADY_FACTOR * min(later)

    def is_enough(self, found: Finding | None) -> bool:
        least = (self.expected or 0.0) / TOLERANCE
        return found is not None and (found.concentration or 0.0) >= least

    def is_right(self, found: Finding | None) -> bool:
        if found is None or self.expected is None:
            return found is not None
        return self.is_enough(found) and (found.concentration or 0.0) <= TOLERANCE * self.expected


class BumpTest(BaseModel):
    trial: Trial | None = None
    last: Verdict | None = None
    since_pass: float = 0.0  # seconds; or since the first start
    # The part of `since_pass` that ran under a release with no default interval.
    before_upgrade: float | None = None

    def observe(self, result: Result, event_id: int | None = None) -> Verdict | None:
        """The verdict, if this reading settles it: the marker is steady, or has come and gone."""
        if not (trial := self.trial):
            return None
        trial.event_id = event_id or trial.event_id
        found = next((each for each in result.analytes if each.name == trial.analyte), None)
        if found:
            trial.add(found)
            if trial.expected is None or (trial.is_steady() and trial.is_enough(found)):
                return self._conclude(trial, found)
        elif result.status == "none" and trial.is_enough(trial.strongest):
            return self._conclude(trial, trial.strongest)
        return None

    def advance(self, seconds: float) -> Verdict | None:
        """Real time has passed. A test whose time is up is judged by its strongest reading."""
        if self.before_upgrade is None:
            self.before_upgrade = self.since_pass
        self.since_pass += seconds
        if not (trial := self.trial):
            return None
        trial.elapsed += seconds
        return self._conclude(trial, trial.strongest) if trial.elapsed > trial.allowed else None

    def due_in(self, every: float | None, has_limits: bool = False) -> float | None:
        """Seconds until a test must have passed, or None if none is wanted.

        `every` is the config's interval: infinite for never, and None where it gives none.
        """
        if every is not None:
            return every - self.since_pass if every < float("inf") else None
        exempt = self.since_pass if self.before_upgrade is None else self.before_upgrade
        return DEFAULT_EVERY - (self.since_pass - exempt) if has_limits else None

    def fault(self, every: float | None, has_limits: bool = False) -> str | None:
        if self.last and not self.last["ok"]:
            return self.last["text"]
        if (self.due_in(every, has_limits) or 0.0) < 0:
            interval = rough_duration(every or DEFAULT_EVERY)
            return f"a bump test is overdue: one must pass every {interval}. Run `enose bump`"
        return None

    def _conclude(self, trial: Trial, found: Finding | None) -> Verdict:
        passed = trial.is_right(found)
        if passed:
            self.since_pass = self.before_upgrade = 0.0
        read = describe_finding(found.model_dump(exclude_none=True)) if found else None
        wanted = f", of {trial.expected:g} applied" if trial.expected else ""
        self.trial = None
        self.last = {
            "ok": passed,
            "text": f"the bump test {'passed' if passed else 'failed'}: read "
            f"{read or f'no {trial.analyte}'} in {trial.elapsed:.0f} s{wanted}",
            "analyte": trial.analyte,
            "concentration": found.concentration if found else None,
            "expected": trial.expected,
            "seconds": trial.elapsed,
            "event_id": trial.event_id,
        }
        return self.last
