"""The bump test: proof, with a marker gas, that the whole instrument still answers."""

from typing import Any

from pydantic import BaseModel

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.service.wording import describe_finding
from enose_daemon.types.result import Finding, Result

PASSING_SHARE = 0.5  # of the marker's concentration

Verdict = dict[str, Any]  # the fields of a health message


class Trial(BaseModel):
    analyte: str
    expected: float | None
    allowed: float
    elapsed: float = 0.0
    strongest: Finding | None = None


class BumpTest(BaseModel):
    trial: Trial | None = None
    last: Verdict | None = None
    since_pass: float = 0.0  # seconds; or since the first start

    def observe(self, result: Result) -> Verdict | None:
        if not (trial := self.trial):
            return None
        for found in result.analytes:
            if found.name == trial.analyte:
                amount = found.concentration or 0.0
                if not trial.strongest or amount > (trial.strongest.concentration or 0.0):
                    trial.strongest = found
                if amount >= PASSING_SHARE * (trial.expected or 0.0):
                    self.since_pass = 0.0
                    return self._conclude(trial, passed=True)
        return None

    def advance(self, seconds: float) -> Verdict | None:
        self.since_pass += seconds
        if not (trial := self.trial):
            return None
        trial.elapsed += seconds
        return self._conclude(trial, passed=False) if trial.elapsed > trial.allowed else None

    def fault(self, every: float | None) -> str | None:
        if self.last and not self.last["ok"]:
            return self.last["text"]
        if every and self.since_pass > every:
            return f"a bump test is overdue: one must pass every {rough_duration(every)}"
        return None

    def _conclude(self, trial: Trial, passed: bool) -> Verdict:
        found = trial.strongest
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
        }
        return self.last
