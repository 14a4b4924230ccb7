"""The config file. docs/config.md describes every key."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from enose_daemon.alarms.limits import Limit, Seconds
from enose_daemon.messages import DEFAULT_CONTROL, DEFAULT_PUBLISH
from enose_daemon.service.bus import endpoints
from enose_daemon.service.config_file import read_toml
from enose_daemon.service.validation import validate

Endpoint = Annotated[str, AfterValidator(endpoints.checked)]
Megabytes = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Bus(Table):
    publish: Endpoint = DEFAULT_PUBLISH
    control: Endpoint = DEFAULT_CONTROL
    workers: Endpoint | None = None
    keys: Path | None = None

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        used = [each for each in (self.publish, self.control, self.workers) if each]
        if len(set(used)) < len(used):
            raise ValueError("publish, control and workers each need an endpoint of their own")
        for endpoint in used:
            if not (self.keys or endpoints.is_local(endpoint)):
                raise ValueError(
                    f"other machines can reach {endpoint}, so it needs keys. "
                    'Add keys = "keys", and run `enose keys`'
                )
        return self


class Workers(Table):
    count: int = Field(1, ge=0, le=64)
    timeout: Seconds = Field(10.0, gt=0)


class Storage(Table):
    journal_mb: Megabytes = 100.0
    recordings_mb: float = Field(1000.0, ge=0, allow_inf_nan=False)


class Bump(Table):
    every: Seconds | None = Field(None, gt=0)  # infinite for "never"

    @field_validator("every", mode="wrap")
    @classmethod
    def _may_be_never(cls, given: object, check: ValidatorFunctionWrapHandler) -> float | None:
        return math.inf if given == "never" else check(given)


class Log(Table):
    level: Literal["debug", "info", "warning", "error"] = "info"
    format: Literal["text", "json"] = "text"


class Metrics(Table):
    port: int | None = Field(None, gt=0, lt=65536)
    address: str = "127.0.0.1"


class Config(Table):
    name: str = Field(min_length=1, max_length=100)
    model: Path
    state_dir: Path
    device: dict[str, Any]  # its driver says which keys it takes
    filter_removes: tuple[str, ...] = ()
    bus: Bus = Bus()
    alarm: tuple[Limit, ...] = ()
    workers: Workers = Workers()
    storage: Storage = Storage()
    bump: Bump = Bump()
    log: Log = Log()
    metrics: Metrics = Metrics()

    @model_validator(mode="after")
    def _can_infer(self) -> Self:
        if not (self.workers.count or self.bus.workers):
            raise ValueError("count = 0 under [workers] needs a `workers` endpoint under [bus]")
        return self


def load_config(path: Path) -> Config:
    """Every path in the result is absolute."""
    defaults = {"name": path.stem, "model": f"{path.stem}.enose", "state_dir": f"{path.stem}.state"}
    return validate(Config, defaults | read_toml(path), path)
