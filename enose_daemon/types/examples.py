"""Responses with what was in the air: what calibration learns from."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.pattern import Pattern

DATED = 3e8  # times from here on count from 1970, and so compare between files


@dataclass(frozen=True)
class Examples:
    """One example a row.

    `steady` rows are settled responses. `sniff` rows are whole sniffs, with histories. `tracking`
    rows follow a recording moment by moment, with histories, where the gas changes before the
    sensors settle.
    """

    channels: tuple[str, ...]
    analytes: tuple[Analyte, ...]
    responses: Floats  # rows x channels; NaN is a dead channel
    amounts: Floats  # rows x analytes; 0 is absent, and 1 is present for an unmeasured analyte
    groups: Ints  # cross-validation keeps each group together
    ages: Floats | None = None  # if given, cross-validation runs forward in them
    histories: Floats | None = None  # rows x history x channels
    kind: Literal["steady", "sniff", "tracking"] = "steady"
    time_constants: Floats | None = None  # analytes x channels, in seconds
    # When each row was measured, in seconds: since 1970 if dated, or else on its file's own clock.
    times: Floats | None = None
    runs: Ints | None = None  # the number of the file that each row came from

    def __len__(self) -> int:
        return len(self.responses)

    def __getitem__(self, rows: Ints | Bools) -> "Examples":
        return replace(
            self,
            responses=self.responses[rows],
            amounts=self.amounts[rows],
            groups=self.groups[rows],
            ages=None if self.ages is None else self.ages[rows],
            histories=None if self.histories is None else self.histories[rows],
            times=None if self.times is None else self.times[rows],
            runs=None if self.runs is None else self.runs[rows],
        )

    def patterns(self) -> list[Pattern]:
        histories = [None] * len(self) if self.histories is None else list(self.histories)
        return [
            Pattern(response=response, history=history)
            for response, history in zip(np.asarray(self.responses), histories, strict=True)
        ]
