"""Bosch's `.bmerawdata`: JSON with a row for each sensor and heater step, as a plain table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from enose_daemon.files.formats.layout import Layout
from enose_daemon.files.table import refuse
from enose_daemon.files.text import PIECE_BYTES, TextFile, read_text, unpacked_start

SIGNATURE = re.compile(r'\s*\{.*"(configHeader|rawDataHeader|rawDataBody)"', re.DOTALL)
_HEAD_BYTES = 2**18
_ROW = re.compile(rb"\[([^\[\]]*)\]")
_KEYS = {
    "sensor_index": "sensor_index",
    "timestamp_since_poweron": "time [ms]",
    "real_time_clock": "real_time_clock",
    "temperature": "temperature",
    "relative_humidity": "humidity",
    "resistance_gassensor": "resistance [ohm]",
    "heater_profile_step_index": "step_index",
    "label_tag": "label_tag",
    "error_code": "error_code",
}


class BoschText:
    """The rows are streamed, so that a file of any size opens, as does one cut by a power loss."""

    def __init__(self, file: TextFile) -> None:
        self.path, self._file = file.path, file
        head = next(file.chunks(_HEAD_BYTES))[0].decode(errors="replace")
        try:
            headings = [_KEYS.get(column["key"], "") for column in _value_of("dataColumns", head)]
            sensors = _value_of("sensorConfigurations", head) if "heaterProfile" in head else []
            self.profiles = {str(each["sensorIndex"]): each["heaterProfile"] for each in sensors}
        except (LookupError, TypeError, ValueError) as error:
            refuse(f"{self.path}: not a .bmerawdata file that can be read: {error}")
        self.layout = Layout(",", headings, None, len(headings), 0)

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        rest, in_rows = b"", False
        for data, share in self._file.chunks(size):
            rest = rest[-_HEAD_BYTES:] + data.translate(None, b" \t\r\n")
            if not in_rows and (in_rows := b'"dataBlock":[' in rest):
                rest = rest.partition(b'"dataBlock":[')[2]
            if in_rows:
                rows, last, _ = rest.partition(b"]]")
                end = len(rest) if last else max(0, rest.rfind(b"],") + 1)
                yield b"".join(row + b"\n" for row in _ROW.findall((rows + last)[:end])), share
                if last:
                    return
                rest = rest[end:]


def is_bosch(path: Path) -> bool:
    return path.is_file() and bool(
        SIGNATURE.match(unpacked_start(path).decode("utf-8-sig", "ignore"))
    )


def tag_names(recording: Path) -> dict[str, str]:
    """What the `.bmelabelinfo` beside a recording calls each tag. Tag 0 is no label."""
    path = recording.with_name(Path(recording.name.removesuffix(".gz")).stem + ".bmelabelinfo")
    try:
        labels = json.loads(read_text(path))["labelInformation"] if path.is_file() else []
        return {str(label["labelTag"]): str(label["labelName"]) for label in labels} | {"0": ""}
    except (LookupError, TypeError, ValueError) as error:
        refuse(f"{path}: not a .bmelabelinfo file that can be read: {error}")


def _value_of(key: str, text: str) -> Any:
    if not (match := re.search(rf'"{key}"\s*:\s*', text)):
        raise ValueError(f"it has no {key} above its rows")
    return json.JSONDecoder().raw_decode(text, match.end())[0]
