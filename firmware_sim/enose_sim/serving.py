"""Starts an emulated instrument."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pkgutil import resolve_name
from typing import Any, Literal

from enose_sim.chamber import Chamber
from enose_sim.emulator import Emulator
from enose_sim.films import FilmArray
from enose_sim.gases import Release

Device = Literal["jpl", "cmos", "nidaq", "scpi", "lines", "bme688"]
_CLASSES = {
    "jpl": "JplController",
    "cmos": "CmosReadout",
    "nidaq": "DaqCard",
    "scpi": "Scanner",
    "lines": "LinesBoard",
    "bme688": "Bme688Board",
}


def emulator_class(device: Device) -> Any:
    """Imports it. For `nidaq`, that needs the `ni` extra."""
    return resolve_name(f"enose_sim.devices.{device}:{_CLASSES[device]}")


@contextmanager
def serve(
    device: Device,
    array: FilmArray | None = None,
    *,
    releases: Sequence[Release] = (),
    speed: float = 1.0,
    period: float | None = None,
    port: int | None = None,
) -> Iterator[Emulator]:
    """Serve from a thread of this process, on loopback or a pseudo-terminal.

    The device's clock starts at 0 when the first client begins to sample, and runs `speed` times
    as fast as the wall's. `port` is a TCP port, 0 for any; without one, a serial device is a pty.
    """
    kind = emulator_class(device)
    chamber = Chamber(array or kind.default_array(), period or kind.default_period, speed, releases)
    with closing(kind(chamber, port)) as emulator:
        yield emulator
