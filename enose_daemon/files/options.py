"""What a user can say about a file that the file does not say itself."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from enose_daemon.files.labels import label_key
from enose_daemon.types.model import Model
from enose_drivers.text.cells import parse_number
from enose_drivers.text.clocks import DateOrder
from enose_drivers.text.lines import checked_line_patterns, fields_of
from enose_drivers.text.roles import Role

Value = TypeVar("Value")
_NAME_FIELDS = ("analyte", "label", "concentration", "unit", "group", "age")


def _checked_file_names(pattern: str) -> str:
    if others := [field for field in fields_of(pattern) if field not in _NAME_FIELDS]:
        raise ValueError(f"{{{others[0]}}} is none of {', '.join(_NAME_FIELDS)}. {{}} skips text")
    return pattern


class ReadOptions(BaseModel):
    """A column is given by its name, a wildcard such as `s*`, or its place, such as `#3`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    rate: float | None = Field(None, gt=0, allow_inf_nan=False)  # for a file with no time column
    roles: dict[str, Role] = {}
    units: dict[str, str] = {}
    types: dict[str, str] = {}  # sensors of one type are copies of each other
    channels: tuple[str, ...] = ()  # use only these
    missing: tuple[str, ...] = ()  # more ways to write a failed read
    dates: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet: str | None = None  # of a workbook, or the group of a TDMS file
    line_patterns: Annotated[tuple[str, ...], AfterValidator(checked_line_patterns)] = ()
    # Where the labels are. `labels` renames them, as in {"1": "coffee", "": "air"}.
    kind: Literal["table", "recording"] | None = None
    file_names: Annotated[str, AfterValidator(_checked_file_names)] | None = None
    labels: dict[str, str] = {}
    reference: Path | None = None  # a reference analyser's own file
    model_channels: tuple[str, ...] = ()  # channels, whatever their names suggest

    @property
    def missing_numbers(self) -> list[float]:
        return [number for number in map(parse_number, self.missing) if number is not None]

    @property
    def says_recording(self) -> bool:
        """Whether the user has said that files hold samples in time, with labels of their own."""
        return bool(self.kind == "recording" or self.file_names or self.reference)

    def renamed(self, label: str) -> str:
        names = (new for old, new in self.labels.items() if label_key(old) == label_key(label))
        return next(names, label)

    def for_model(self, model: Model) -> Self:
        return self.model_copy(update={"model_channels": model.channels})


DEFAULT_OPTIONS = ReadOptions()


def names_column(pattern: str, name: str, place: int) -> bool:
    pattern, name = pattern.casefold(), name.casefold()
    return pattern in (name, f"#{place + 1}") or fnmatchcase(name, pattern)


def setting_for(settings: Mapping[str, Value], place: int, *names: str) -> Value | None:
    """The last setting that names the column, so that an exception can follow a wildcard."""
    for pattern, value in reversed(list(settings.items())):
        if any(names_column(pattern, name, place) for name in names):
            return value
    return None
