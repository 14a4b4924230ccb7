"""What a board says as it starts, which may have as many cells as its header."""

import re
from collections.abc import Sequence

from enose_drivers.text.roles import instrument_role, keyword_role
from enose_drivers.text.units import split_unit

_TALK = re.compile(
    r"\b(ready|please|wait(ing)?|hello|welcome|ok|done|complete|found|detected|failed|"
    r"(re)?(start|boot)(ing|ed|up)|boot|init|initiali[sz]\w+|(connect|warm|heat|load)ing|connected|"
    r"preheat\w*|calibrating|firmware|version|v\d+\.\d+)\b|\.\.\.|…|!",
    re.IGNORECASE,
)
_LIKE_A_SENSOR = re.compile(r"\w|[^\W\d]+[-_ ]?\d\w*")


def is_chatter(cells: Sequence[str]) -> bool:
    """Whether it talks at least as much as it names columns. A header may have a flag `ready`."""
    names = [split_unit(cell) for cell in cells]
    talk = sum(not unit and _TALK.search(name) is not None for name, unit in names)
    if not talk or any(keyword_role(name) == "time" for name, _ in names):
        return False
    return talk >= sum(_is_a_name(name, unit) for name, unit in names)


def _is_a_name(name: str, unit: str | None) -> bool:
    is_known = keyword_role(name) or instrument_role(name, unit) or _LIKE_A_SENSOR.fullmatch(name)
    return bool(unit or (is_known and not _TALK.search(name)))
