"""Which scanner, and which of its inputs."""

from typing import Literal, Self

from pydantic import Field, model_validator

from enose_drivers.contract import DriverSettings
from enose_drivers.names import Names

_INPUTS = r"^\d{3,4}(:\d{3,4})?(, ?\d{3,4}(:\d{3,4})?)*$"


class ScpiSettings(DriverSettings):
    resource: str
    inputs: str = Field(pattern=_INPUTS, max_length=4096)
    channels: Names = ()
    range_ohms: float = Field(1e6, gt=0)
    nplc: float = Field(1.0, gt=0)
    interval: float = Field(1.0, ge=0)
    timestamps: bool = False
    library: str = "@py"
    timeout: float = Field(5.0, gt=0)
    serial_number: str | None = Field(None, min_length=1)  # for a scanner that reports none
    baud: int = Field(9600, gt=0, lt=2**31)
    parity: Literal["none", "even", "odd"] = "none"
    flow_control: Literal["xon_xoff", "rts_cts", "dtr_dsr", "none"] = "xon_xoff"

    @model_validator(mode="after")
    def _one_name_each(self) -> Self:
        numbers = self.numbers
        if len(set(numbers)) < len(numbers):
            raise ValueError("inputs lists a channel twice")
        if self.channels and len(self.channels) != len(numbers):
            raise ValueError(f"{len(numbers)} inputs, but {len(self.channels)} names in channels")
        return self

    @property
    def is_serial(self) -> bool:
        return self.resource.upper().startswith(("ASRL", "COM"))

    @property
    def numbers(self) -> list[int]:
        """The scanner's channel numbers, in the order written."""
        numbers: list[int] = []
        for part in self.inputs.split(","):
            ends = [int(end) for end in part.split(":")]
            if ends[-1] < ends[0] or ends[-1] // 100 != ends[0] // 100:
                raise ValueError(f"the range {part} must rise, and stay within one slot")
            numbers += range(ends[0], ends[-1] + 1)
        return numbers
