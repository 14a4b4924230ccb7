"""Drivers by name. Any installed package can add one to the entry-point group."""

from importlib.metadata import entry_points
from typing import Any

from enose_drivers.contract import Driver

GROUP = "enose.drivers"


def driver_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def driver_class(name: str) -> type[Driver[Any]]:
    """Import one driver, and no other's library. KeyError if none has this name."""
    return entry_points(group=GROUP)[name].load()
