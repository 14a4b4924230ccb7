"""How a board's lines are laid out."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from enose_drivers.names import IGNORED, MOST_NAMES, Names, channel_name
from enose_drivers.serial_link import ListeningSettings
from enose_drivers.text.clocks import DateOrder
from enose_drivers.text.lines import checked_line_patterns
from enose_drivers.text.roles import Role, climate_role

_NAMED_ROLES: tuple[Role, ...] = ("time", "stage", "temperature", "humidity")


class LinesSettings(ListeningSettings):
    columns: Names
    separator: str = Field(",", min_length=1)
    line_patterns: Annotated[tuple[str, ...], AfterValidator(checked_line_patterns)] = ()
    time_unit: Literal["s", "ms", "us"] = "s"
    dates: DateOrder | None = None
    unit: str | None = None
    failed_reads: tuple[float, ...] = ()  # beyond those that every reader knows
    steps: int | None = Field(None, ge=2, le=MOST_NAMES)  # of a heater cycle, in the column `step`
    sensors: Names = ()  # the values of the column `sensor`, if each sensor has its own line

    @model_validator(mode="after")
    def _columns_are_complete(self) -> Self:
        if "channel" not in self.roles:
            raise ValueError("`columns`: none of them is a gas channel")
        for role, key in ("step", self.steps), ("sensor", self.sensors):
            if key and role not in self.roles:
                raise ValueError(f"`{role}s` needs a column named {role} in `columns`")
        if self.roles.count("channel") * (self.steps or 1) * len(self.sensors or "1") > MOST_NAMES:
            raise ValueError(f"there are more than {MOST_NAMES} channels")
        return self

    @property
    def roles(self) -> list[Role]:
        """What each of `columns` is. `Temp` is the temperature, unless another has that name."""
        named: dict[str, Role] = {role: role for role in _NAMED_ROLES} | {IGNORED: "ignore"}
        named |= {"step": "step"} if self.steps else {}
        named |= {"sensor": "sensor"} if self.sensors else {}
        roles = [named.get(name.casefold(), "channel") for name in self.columns]
        for place, name in enumerate(self.columns):
            if (role := climate_role(name)) and role not in roles:
                roles[place] = role
        return roles

    @property
    def channels(self) -> tuple[str, ...]:
        names = [n for n, role in zip(self.columns, self.roles, strict=True) if role == "channel"]
        if not self.steps and not self.sensors:
            return tuple(names)
        return tuple(
            channel_name(sensor, name if len(names) > 1 else "", step)
            for sensor in (self.sensors if len(self.sensors) > 1 or not self.steps else [""])
            for name in names
            for step in (range(self.steps) if self.steps else [None])
        )
