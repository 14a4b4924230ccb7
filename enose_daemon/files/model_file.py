"""The model file: a line with the format's version, a checksum, and the model as msgpack."""

import re
import zlib
from pathlib import Path

from enose_daemon.files.atomic import write_atomically
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError, explaining
from enose_daemon.types.model import Model

VERSION = 1
_FIRST_LINE = re.compile(rb"enose model (\d{1,9})\n")
_FIRST_LINE_BYTES = 32
_CHECKSUM_BYTES = 4


def model_bytes(model: Model) -> bytes:
    body = pack(model)
    return b"enose model %d\n" % VERSION + _checksum(body) + body


def model_from_bytes(raw: bytes, source: object) -> Model:
    start = _check_first_line(raw, source)
    checksum, body = raw[start : start + _CHECKSUM_BYTES], raw[start + _CHECKSUM_BYTES :]
    remedy = "Copy it again, or make it again with `enose calibrate`"
    if checksum != _checksum(body):
        raise InputError(f"{source}: the model is damaged or cut short. {remedy}")
    try:
        return Model.model_validate(unpack(body))
    except ValueError as error:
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
    """A model may take the place of a model of this version, and of no other file."""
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


def _check_first_line(raw: bytes, source: object) -> int:
    """Where the line ends."""
    line = _FIRST_LINE.match(raw)
    if not line:
        raise InputError(f"{source}: not a model. `enose calibrate` makes one")
    if int(line[1]) > VERSION:
        raise InputError(
            f"{source}: the model's format is version {int(line[1])}, and this enose reads "
            f"up to version {VERSION}. Upgrade enose"
        )
    return line.end()


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)
