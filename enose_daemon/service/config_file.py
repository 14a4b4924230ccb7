"""A config before it is validated. Light to import, for commands that only need an address."""

import re
import tomllib
from pathlib import Path
from typing import Any

from enose_daemon.files.text import read_text
from enose_daemon.types.errors import InputError

LARGEST_FILE = 1_000_000
LOCAL_KEY = "local.key"  # in the keys folder, for commands on the daemon's own machine


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, with the ipc paths under `[bus]` made absolute."""
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path}: over a megabyte, so not a config")
    text = read_text(path)
    try:
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}{_quoted_line(text, error)}") from error
    if isinstance(bus := tables.get("bus"), dict):
        tables["bus"] = {key: _anchored(value, path) for key, value in bus.items()}
    return tables


def _quoted_line(text: str, error: Exception) -> str:
    """With escapes, since pasted text brings curly quotes and spaces that only look like one."""
    place = re.search(r"at line (\d+)", str(error))
    return ": " + ascii(text.split("\n")[int(place[1]) - 1][:100]) if place else ""


def _anchored(value: object, path: Path) -> object:
    if isinstance(value, str) and (ipc := re.fullmatch("ipc://(.+)", value)):
        return f"ipc://{path.absolute().parent / ipc[1]}"
    return value
