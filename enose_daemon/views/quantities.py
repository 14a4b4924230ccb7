"""Times and ranges, as both the commands and the report write them."""

from datetime import UTC, datetime

from enose_daemon.service.wording import number
from enose_daemon.types.analyte import Analyte


def is_a_date(seconds: float) -> bool:
    """A clock that reads so much counts from the epoch."""
    return 5e8 < seconds < 1e10


def date_of(seconds: float) -> str | None:
    if not is_a_date(seconds):
        return None
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    """In the two largest units that it fills: `14 s`, `2 h 30 min`."""
    seconds = max(0, round(seconds))
    for large, small, step, ratio in (
        ("d", "h", 3600, 24),
        ("h", "min", 60, 60),
        ("min", "s", 1, 60),
    ):
        if seconds >= step * ratio:
            whole, rest = divmod(round(seconds / step), ratio)
            return f"{whole} {large} {rest} {small}" if rest else f"{whole} {large}"
    return f"{seconds} s"


def range_of(analyte: Analyte) -> str | None:
    if not analyte.unit or analyte.low is None or analyte.high is None:
        return None
    return f"{number(analyte.low)} to {number(analyte.high)} {analyte.unit}"


def detection_limit_of(analyte: Analyte) -> str | None:
    limit = analyte.detection_limit
    return None if limit is None else f"{number(limit)} {analyte.unit}"
