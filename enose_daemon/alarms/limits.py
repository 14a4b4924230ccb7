"""A site's limit on one analyte."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from enose_daemon.alarms.duration import exact_duration, parse_duration
from enose_daemon.types.errors import InputError

if TYPE_CHECKING:  # it loads NumPy, which a client that reads a config can do without
    from enose_daemon.types.analyte import Analyte

Severity = Literal["warning", "high", "critical"]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Seconds = Annotated[
    Amount, BeforeValidator(lambda given: parse_duration(given) if type(given) is str else given)
]


class Limit(BaseModel):
    """One `[[alarm]]` of a config: a ceiling or, with `window`, a mean."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    analyte: str
    above: Amount = Field(gt=0)
    window: Seconds | None = None
    severity: Severity = "high"
    deadband: Amount | None = None
    on_delay: Seconds = 0.0
    off_delay: Seconds = 10.0
    sudden_only: bool = Field(False, strict=True)  # a slow leak past it may read as clean air

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if self.window is not None and self.window < 1:
            raise ValueError("window must be a second or more; leave it out for a ceiling")
        if self.recovers_below <= 0:
            raise ValueError("deadband must be less than above, or the alarm could never recover")
        return self

    @property
    def id(self) -> str:
        """The same after a restart or a reload, wherever the limit stands in the config."""
        mean = f"-mean-{exact_duration(self.window)}" if self.window else ""
        return f"{self.analyte}-{self.above:.10g}{mean}"

    @property
    def recovers_below(self) -> float:
        return self.above - (self.above / 10 if self.deadband is None else self.deadband)


def check_limits(limits: Sequence[Limit], analytes: Sequence["Analyte"], source: object) -> None:
    """Refuse a limit that could never fire with these analytes. `source` names the config."""
    known = {analyte.name: analyte for analyte in analytes}
    places: dict[str, int] = {}
    for place, limit in enumerate(limits, 1):
        problem = _problem(limit, known)
        if (first := places.setdefault(limit.id, place)) != place:
            problem = f"it repeats alarm {first}; remove one"
        if problem:
            raise InputError(f"{source}: alarm {place} ({limit.id}): {problem}")


def no_such_analyte(name: str, known: Collection[str]) -> str:
    spellings = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold(), spellings, n=1)
    hint = f"Did you mean {spellings[close[0]]!r}?" if close else f"It has {', '.join(known)}"
    return f"the model has no analyte {name!r:.80}. {hint}"


def _problem(limit: Limit, known: dict[str, "Analyte"]) -> str | None:
    name = limit.analyte
    if (analyte := known.get(name)) is None:
        return no_such_analyte(name, known)
    if analyte.unit is None:
        return f"the model names {name} but has no amounts for it; calibrate with concentrations"
    if analyte.detection_limit is not None and limit.above < analyte.detection_limit:
        return (
            f"{limit.above:g} {analyte.unit} is below the detection limit of "
            f"{analyte.detection_limit:.4g} {analyte.unit}; raise the limit"
        )
    if analyte.high is not None and limit.above > analyte.high:
        return (
            f"{limit.above:g} {analyte.unit} is above the calibrated range, which ends at "
            f"{analyte.high:g} {analyte.unit}; lower the limit, or calibrate higher"
        )
    return None
