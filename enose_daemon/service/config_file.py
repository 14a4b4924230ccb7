"""A config before it is validated. Light to import, for commands that only need the daemon's address."""

import re
import tomllib
from pathlib import Path
from typing import Any

from enose_daemon.types.errors import InputError

LARGEST_FILE = 1 << 20
LOCAL_KEY = "local.key"  # in the keys folder, for commands on the daemon's own machine


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, with the ipc paths under `[bus]` made absolute."""
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the config: {error.strerror}") from error
    if len(raw) > LARGEST_FILE:
        raise InputError(f"{path}: over 1 MiB, so not a config")
    try:
        tables = tomllib.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from error
    if isinstance(bus := tables.get("bus"), dict):
        tables["bus"] = {key: _anchored(value, path) for key, value in bus.items()}
    return tables


def _anchored(value: object, path: Path) -> object:
    if isinstance(value, str) and (ipc := re.fullmatch("ipc://(.+)", value)):
        return f"ipc://{path.absolute().parent / ipc[1]}"
    return value
