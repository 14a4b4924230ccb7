"""Lengths of time as people write them."""

import re

_UNITS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_WRITTEN = re.compile(
    r"(\d+(?:\.\d+)?) *(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?|)", re.IGNORECASE
)


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `15 min` or `8h`."""
    if not (match := _WRITTEN.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a length of time; write it as 90s, 15min, 8h or 2d")
    initial = match[2][:1].lower() or "s"
    return float(match[1]) * next(size for unit, size in _UNITS.items() if unit[0] == initial)


def exact_duration(seconds: float) -> str:
    """In the largest unit that divides it: `15min`, `90s`."""
    unit = next((unit for unit, size in _UNITS.items() if seconds % size == 0), "s")
    return f"{seconds / _UNITS[unit]:.10g}{unit}"


def rough_duration(seconds: float) -> str:
    """To the nearest whole unit, for a person: `3 h`."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "s")
    return f"{max(seconds, 0) / _UNITS[unit]:.0f} {unit}"
