"""The model file: a line with the format's version, a checksum, and the model as msgpack."""

import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from enose_daemon.files.atomic import write_atomically
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError, explaining
from enose_daemon.types.model import Model

VERSION = 2
_FIRST_LINE = re.compile(rb"enose model (\d{1,9})\n")
_FIRST_LINE_BYTES = 32
_CHECKSUM_BYTES = 4
_VERSION_1_SPAN = 6 * 3600.0
_RENAMED_IN_VERSION_2 = {
    "haste": "rise_rate_margin",
    "lingering": "carryover",
    "lively": "noise_exceeds_lsb",
    "lively_together": "array_noise_exceeds_lsb",
}


def model_bytes(model: Model) -> bytes:
    body = pack(model)
    return b"enose model %d\n" % VERSION + _checksum(body) + body


def model_from_bytes(raw: bytes, source: object) -> Model:
    version, start = _check_first_line(raw, source)
    checksum, body = raw[start : start + _CHECKSUM_BYTES], raw[start + _CHECKSUM_BYTES :]
    remedy = "Copy it again, or make it again with `enose calibrate`"
    if checksum != _checksum(body):
        raise InputError(f"{source}: the model is damaged or cut short. {remedy}")
    try:
        fields = unpack(body)
        return Model.model_validate(_from_version_1(fields) if version == 1 else fields)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{source}: the model's contents are not valid. {remedy}") from error


def read_model(path: Path | str) -> Model:
    path = Path(path)
    with explaining(path), path.open("rb") as file:
        start = file.read(_FIRST_LINE_BYTES)
        _check_first_line(start, path)
        return model_from_bytes(start + file.read(), path)


def write_model(path: Path | str, model: Model) -> None:
    path = Path(path)
    check_replaceable(path)
    with explaining(path, "write"):
        write_atomically(path, model_bytes(model))


def check_replaceable(path: Path) -> None:
    """A model may take the place of a model that this release reads, and of no other file."""
    with explaining(path, "write"):
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
        if not path.exists() or not path.stat().st_size:
            return
        with path.open("rb") as file:
            start = file.read(_FIRST_LINE_BYTES)
    if not _FIRST_LINE.match(start):
        raise InputError(f"{path}: exists and is not a model, so it is kept. Choose another name")
    _check_first_line(start, path)


def _check_first_line(raw: bytes, source: object) -> tuple[int, int]:
    """The format's version, and where the line ends."""
    line = _FIRST_LINE.match(raw)
    if not line:
        raise InputError(f"{source}: not a model. `enose calibrate` makes one")
    if int(line[1]) > VERSION:
        raise InputError(
            f"{source}: the model's format is version {int(line[1])}, and this enose reads "
            f"up to version {VERSION}. Upgrade enose"
        )
    return int(line[1]), line.end()


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 knew no trend. One is assumed that overtakes its drift within hours."""
    stream = fields["stream"]
    if stream is None or stream["kind"] != "continuous":
        return fields
    stream = {_RENAMED_IN_VERSION_2.get(key, key): value for key, value in stream.items()}
    if tracking := stream["tracking"]:
        level, span = tracking.pop("level"), 3 * stream["drift_seconds"]
        # Most of what it took for drift was tails, which do not grow with time.
        stream["drift_seconds"] = max(span, _VERSION_1_SPAN)
        stream["clean_air"] = {"level": level, "climate": np.full(2, np.nan), "span": span}
        # Its detector had no weights for each channel's change since each window.
        changes = (len(tracking["edges"]) - 2) * len(level)
        tracking["presence"] = np.pad(tracking["presence"], (0, changes))
    stream["trend"] = stream["drift"] / max(stream["drift_seconds"], _VERSION_1_SPAN) ** 2
    return fields | {"stream": stream}


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)
