"""A few seconds of a device's samples, to show whether it works."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from enose_drivers.block import Block
from enose_drivers.connection import Connection
from enose_drivers.contract import DeviceInfo, Driver, EndOfSamples
from enose_drivers.notices import Connected, Lost, Notice

ENOUGH_SAMPLES = 30


@dataclass
class Survey:
    info: DeviceInfo | None = None
    blocks: list[Block] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    failure: str | None = None
    seconds: float = 0.0  # by the host's clock, from the first sample to the last


def survey(driver: Driver[Any], seconds: float, progress: Callable[[str, float], None]) -> Survey:
    """Listen until the first failure, or enough samples, or `seconds` after the first one."""
    found, count, first_at = Survey(), 0, 0.0
    with Connection(driver) as connection, suppress(EndOfSamples):
        share = 0.0
        while share < 1 and not found.failure:
            progress("sampling" if count else "waiting for the device", share)
            for item in connection.poll():
                if isinstance(item, Block):
                    found.blocks.append(item)
                    count, found.seconds = count + len(item), time.monotonic() - first_at
                elif isinstance(item, Connected):
                    found.info, first_at = item.info, time.monotonic()
                elif isinstance(item, Lost):
                    found.failure = item.reason
                else:
                    found.notices.append(item)
            if count:
                share = max(count / ENOUGH_SAMPLES, (time.monotonic() - first_at) / seconds)
    found.cautions = driver.cautions
    if not (count or found.failure):
        found.failure = "the source ended before its first sample"
    return found
