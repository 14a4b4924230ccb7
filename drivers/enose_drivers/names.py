"""Lists of channel names in a config."""

import re
from collections import Counter
from typing import Annotated

from pydantic import AfterValidator

MOST_NAMES = 4096
IGNORED = "-"
_RANGE = re.compile(r"(.*?)(\d{1,9})\.\.\1(\d{1,9})")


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
