"""How a board's lines are laid out."""

from typing import Literal

from pydantic import Field, field_validator

from enose_drivers.names import IGNORED, Names
from enose_drivers.serial_link import ListeningSettings

ROLES = ("time", "stage", "temperature", "humidity")


class LinesSettings(ListeningSettings):
    columns: Names
    separator: str = Field(",", min_length=1)
    time_unit: Literal["s", "ms", "us"] = "s"
    unit: str | None = None
    # Arduino libraries return an unsigned -1 when a read fails.
    failed_reads: tuple[float, ...] = (4294967295,)

    @field_validator("columns")
    @classmethod
    def _has_a_channel(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if not _channels(columns):
            raise ValueError("none of them is a gas channel")
        return columns

    @property
    def channels(self) -> tuple[str, ...]:
        return _channels(self.columns)


def _channels(columns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in columns if name.casefold() not in (*ROLES, IGNORED))
