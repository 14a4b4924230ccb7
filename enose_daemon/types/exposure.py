"""One row of an exposure log."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Exposure:
    """`analyte` was in the air for `start <= t < end`. With no times, the file is one sniff."""

    analyte: str
    start: float | None = None
    end: float | None = None
    concentration: float | None = None
    unit: str | None = None
    recording: Path | None = None
    group: str | None = None  # cross-validation keeps the exposures of one group together
    age: float | None = None  # rises as the array ages; a log has it in every row or in none
