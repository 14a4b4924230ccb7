"""A result: its status, and each analyte with its amount and interval."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["identified", "unknown", "none", "invalid"]

LEAST_CANDIDATE = 0.1  # the probability from which a second candidate is listed
ALARMING_CANDIDATE = 0.2  # the probability from which a candidate can raise its gas's alarm


class Finding(BaseModel):
    """One analyte that is present. `low` to `high` is a 90 % interval.

    An analyte that was calibrated without amounts has a name only.
    """

    model_config = ConfigDict(frozen=True)

    name: str
    concentration: float | None = None
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    over_range: bool | None = None


class Candidate(BaseModel):
    """One gas or mixture that a response could be."""

    model_config = ConfigDict(frozen=True)

    probability: float
    analytes: tuple[Finding, ...]


class Result(BaseModel):
    """Only `none` means clean air."""

    model_config = ConfigDict(frozen=True)

    status: Status
    analytes: tuple[Finding, ...] = ()
    # With `none`: the most of each measured analyte that could be in the air unseen.
    below: dict[str, float] | None = None
    reason: str | None = None  # why there is no reading, or why the gas is unknown
    nearest: str | None = None  # the calibrated analyte that an unknown gas is most like
    # What the response could be, the likeliest first, when more than one reading is plausible.
    candidates: tuple[Candidate, ...] | None = None
    # Of each class, under the name that `class_name` gives it. `fields` leaves it out unless asked.
    probabilities: dict[str, float] | None = None
    # How badly a gas fits the model. Nine in ten of calibration's held-out examples were under 1.
    misfit: float | None = None
    # The daemon's lasting name for an unknown gas, and the number of events it has been in.
    source: str | None = None
    times_seen: int | None = None
    # Only an event has these, on the recording's or the device's own clock.
    start: float | None = None
    end: float | None = None
    detected_at: float | None = None

    @property
    def in_doubt(self) -> bool:
        """Whether the gas is a calibrated one, but the model cannot choose which."""
        return self.status == "unknown" and bool(self.candidates)

    @property
    def suspects(self) -> list[Finding]:
        """The analytes that are not named, but are in a candidate likely enough to raise alarms."""
        named = {found.name for found in self.analytes}
        likely = (x for x in self.candidates or () if x.probability >= ALARMING_CANDIDATE)
        return [found for each in likely for found in each.analytes if found.name not in named]

    def with_findings(self, change: Callable[[Finding], Finding]) -> "Result":
        """The result with each finding changed, those of its candidates too."""
        candidates = self.candidates and tuple(
            each.model_copy(update={"analytes": tuple(map(change, each.analytes))})
            for each in self.candidates
        )
        analytes = tuple(map(change, self.analytes))
        return self.model_copy(update={"analytes": analytes, "candidates": candidates})

    def fields(self, probabilities: bool = False) -> dict[str, Any]:
        """The flat map that `--json` prints and messages carry."""
        hidden = None if probabilities else {"probabilities"}
        return self.model_dump(mode="json", exclude_none=True, exclude=hidden)


CLEAN_AIR = Result(status="none")


def class_name(analytes: Iterable[str]) -> str:
    """The analytes' names joined by " + ", or `none` for clean air."""
    return " + ".join(sorted(analytes)) or "none"


def invalid(reason: str) -> Result:
    return Result(status="invalid", reason=reason)
