"""A result: its status, and each analyte with its amount and interval."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["identified", "unknown", "none", "invalid"]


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


class Result(BaseModel):
    """Only `none` means clean air."""

    model_config = ConfigDict(frozen=True)

    status: Status
    analytes: tuple[Finding, ...] = ()
    # With `none`: the most of each measured analyte that could be in the air unseen.
    below: dict[str, float] | None = None
    reason: str | None = None  # why there is no reading, or why the gas is unknown
    nearest: str | None = None  # the calibrated analyte that an unknown gas is most like
    # The daemon's lasting name for an unknown gas, and the number of events it has been in.
    source: str | None = None
    times_seen: int | None = None
    # Only an event has these, on the recording's or the device's own clock.
    start: float | None = None
    end: float | None = None
    detected_at: float | None = None

    def fields(self) -> dict[str, Any]:
        """The flat map that `--json` prints and messages carry."""
        return self.model_dump(mode="json", exclude_none=True)


CLEAN_AIR = Result(status="none")


def invalid(reason: str) -> Result:
    return Result(status="invalid", reason=reason)
