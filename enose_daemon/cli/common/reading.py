"""The options that every command has for reading a user's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from pydantic import ValidationError

from enose_daemon.files.options import ReadOptions
from enose_daemon.types.errors import InputError
from enose_drivers.text.clocks import DateOrder

Repeated = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]


@Parameter(name="*", group="Reading files")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """A COLUMN is a name, a wildcard such as 's*', or a place such as '#3'.

    Parameters
    ----------
    rate
        Samples a second, for a recording with no time column.
    channels
        Use only these columns, with commas between them. Wildcards such as 's*' work.
    role
        COLUMN=ROLE, such as temp2=channel, Zeit=time, '#1=ignore' or Gas=analyte. Repeatable.
    unit
        COLUMN=UNIT, such as time=ms or 's*=ohm'. Repeatable.
    sensor_type
        COLUMN=TYPE. Sensors of one type are copies of each other. Repeatable.
    missing
        One more way in which the file writes a failed read, such as 65535. Repeatable.
    dates
        How to read 03/04/2026.
    decimal
        The decimal mark, where 1,234 can be read either way.
    encoding
        The text's encoding, if it is not UTF-8, UTF-16 or Latin-1.
    sheet
        The sheet of a workbook, or the group of a TDMS file.
    line_pattern
        The form of a board's lines, such as 'Level of {name} is {value}'. Repeatable.
    kind
        Whether a file with labels has a response in each row, or samples in time.
    file_names
        The labels in the files' names, such as '{analyte}-{concentration}ppm-{}'.
    label
        OLD=NEW renames a label, such as 1=coffee or 'room=air'. Repeatable.
    reference
        The file of a reference analyser that stood beside the sensors.
    """

    rate: float | None = None
    channels: Repeated = ()
    role: Repeated = ()
    unit: Repeated = ()
    sensor_type: Repeated = ()
    missing: Annotated[Repeated, Parameter(allow_leading_hyphen=True)] = ()
    dates: DateOrder | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    line_pattern: Repeated = ()
    kind: Annotated[Literal["table", "recording"] | None, Parameter(name="--as")] = None
    file_names: str | None = None
    label: Repeated = ()
    reference: Path | None = None

    def options(self) -> ReadOptions:
        given = {name: getattr(self, name) for name in ("rate", "missing", "dates", "decimal")}
        given |= {
            "encoding": self.encoding,
            "sheet": self.sheet,
            "line_patterns": self.line_pattern,
        }
        given["channels"] = [name.strip() for names in self.channels for name in names.split(",")]
        given |= {"kind": self.kind, "file_names": self.file_names, "reference": self.reference}
        given["labels"] = _pairs("--label", self.label)
        given["roles"] = _pairs("--role", self.role)
        given["units"] = _pairs("--unit", self.unit)
        given["types"] = _pairs("--sensor-type", self.sensor_type)
        try:
            return ReadOptions(**given)
        except ValidationError as error:
            first = error.errors()[0]
            option = str(first["loc"][0]).replace("_", "-")
            option = option if option == "file-names" else option.removesuffix("s")
            raise InputError(f"--{option} {first['input']}: {first['msg']}") from error


DEFAULT_READING = Reading()


def _pairs(option: str, settings: tuple[str, ...]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"{option} {setting}: give a name and its value, as COLUMN=VALUE")
    return {
        column.strip(): value.strip() for column, _, value in (s.rpartition("=") for s in settings)
    }
