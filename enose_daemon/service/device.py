"""The driver that a config names."""

from pathlib import Path
from typing import Any

from enose_daemon.service.config import Config
from enose_daemon.service.validation import suggestion, validate
from enose_daemon.types.errors import InputError
from enose_drivers.contract import Driver
from enose_drivers.registry import driver_class, driver_names


def make_driver(config: Config, path: Path) -> Driver[Any]:
    """Not yet open. `path` is the config's file."""
    keys = dict(config.device)
    name = keys.pop("driver", None)
    if name not in driver_names():
        problem = "`driver` is missing" if name is None else f"there is no driver {name!r:.80}"
        raise InputError(f"{path}: [device]: {problem}. {suggestion(str(name), driver_names())}")
    kind = driver_class(name)
    return kind(validate(kind.Settings, keys, path, within=("device",)))
