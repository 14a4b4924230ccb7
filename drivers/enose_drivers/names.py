"""Channel names: their lists in a config, and those of heater cycles."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

MOST_NAMES = 4096
IGNORED = "-"
_RANGE = re.compile(r"(.*?)(\d{1,9})\.\.\1(\d{1,9})")

_HEATER_CHANNEL = re.compile(r"(?P<sensor>[^.]+)\.(?:(?P<profile>.+)\.)?(?P<step>step\d+)")


def _expanded(entries: tuple[str, ...]) -> tuple[str, ...]:
    names: list[str] = []
    for entry in entries:
        if match := _RANGE.fullmatch(entry):
            stem, first, last = match.groups()
            numbers = range(int(first), int(last) + 1)[: MOST_NAMES + 1]
            if not numbers:
                raise ValueError(f"the range {entry} runs backwards")
            names += [f"{stem}{number:0{len(first)}}" for number in numbers]
        else:
            names.append(entry)
        if len(names) > MOST_NAMES:
            raise ValueError(f"more than {MOST_NAMES} names")
    counts = Counter(name.casefold() for name in names if name != IGNORED)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"{repeated[0]} is named twice, but channels match by name")
    return tuple(names)


# "s1..s16" stands for sixteen names.
Names = Annotated[tuple[str, ...], AfterValidator(_expanded)]


def channel_name(sensor: str, quantity: str, step: float | None) -> str:
    """`sensor3.step7`, `sensor3` or `step7`. `quantity` tells apart several values of one row."""
    sensor = f"sensor{sensor}" if sensor.isdigit() else sensor
    return ".".join(filter(None, [sensor, quantity, "" if step is None else f"step{step:g}"]))


def heater_copies(channels: Sequence[str]) -> dict[tuple[str, str], dict[str, int]]:
    """For each heater profile and sensor among the channels, the place of each of its steps.

    Sensors of one profile are copies, and their steps are named as a lone sensor's are: `step0`.
    """
    copies: dict[tuple[str, str], dict[str, int]] = {}
    for place, name in enumerate(channels):
        if match := _HEATER_CHANNEL.fullmatch(name):
            copies.setdefault((match["profile"] or "", match["sensor"]), {})[match["step"]] = place
    return copies
