"""One line that a board printed: the clock before it, and the values that it names."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from enose_drivers.text.cells import is_missing, is_timestamp, is_value
from enose_drivers.text.units import split_quantity, split_unit

Pairs = list[tuple[str, str]]  # each name, with its value as it was written

# A terminal's own clock, as in `12:00:01.250 -> ` and `[2026-01-05 12:00:01] `.
_STAMPED = re.compile(r"\[?([\d:./T -]{7,30}?)(?:\]| ->| >)(?: |$)(.*)")
# A whole row in quotes, brackets or Python's b'', or with another locale's separators after it.
_WRAPPED = re.compile(r"""(?:b?['"]|[\[(])([^'";]*?)(?:\\r)?(?:\\n)?['"\])];*|([^;]*);+""")
_PAIR = re.compile(r">?([^\W\d][^,;|\t:=]{0,60}?) ?[:=]\s*([^\s,;|]+)(?: ([^\s,;|:=]+))?")
_BETWEEN_PAIRS = re.compile(r"[\s,;|]*")
_LETTERS = re.compile(r"[^\W\d_]{2}|[A-DF-Za-df-z]|--|==|\*\*|\.\.")
_FIELD = re.compile(r"\{([^{}]*)\}")


def split_stamp(line: str) -> tuple[str, str]:
    """The clock that the line starts with, which is empty if there is none, and the rest."""
    match = _STAMPED.fullmatch(line)
    return (match[1], match[2].strip()) if match and is_timestamp(match[1]) else ("", line)


def unwrapped(line: str) -> str:
    match = _WRAPPED.fullmatch(line)
    return match[1] or match[2] or "" if match else line


def is_message(cells: Sequence[str]) -> bool:
    """Whether the cells hold words or a rule, and no value."""
    if any(is_value(split_quantity(cell)[0]) for cell in cells):
        return False
    texts = [cell.strip() for cell in cells if not is_missing(cell) or "---" in cell]
    return any(_LETTERS.search(text) and not text[0].isdigit() for text in texts)


def named_values(line: str, patterns: Sequence[str] = ()) -> Pairs:
    """The values of a JSON object or of `MQ2: 310, T=21.5 C`. Any other line has none.

    With `patterns`, only the lines that fit one of them have values.
    """
    if patterns:
        fields = next(filter(None, (match_pattern(each, line) for each in patterns)), [])
        names = [text for field, text in fields if field == "name"]
        values = [text for field, text in fields if field == "value"]
        others = [pair for pair in fields if pair[0] not in ("name", "value")]
        return [*others, *zip(names, values, strict=False)]
    if line.startswith("{"):
        try:
            return list(
                _flattened("", json.loads(line.rstrip(","), parse_float=str, parse_int=str))
            )
        except (ValueError, RecursionError):
            return []
    pairs, place = [], 0
    while match := _PAIR.match(line, place):
        has_unit = match[3] and split_quantity(f"0 {match[3]}")[1]
        pairs.append((match[1], f"{match[2]} {match[3]}" if has_unit else match[2]))
        gap = _BETWEEN_PAIRS.match(line, match.end(3 if has_unit else 2))
        place = gap.end() if gap else len(line)
    return pairs if place == len(line) else []


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """The same for `MQ2`, `mq2` and `MQ2 (ppm)`."""
    return split_unit(name.strip())[0].casefold()


def only_mentions(keys: Sequence[str], known: Collection[str]) -> bool:
    """Whether these names are those of a message about the sensors, as `Saved baseline - G1` is."""
    last_words = (key.rpartition(" ")[2] for key in keys if key not in known)
    return any(word in known and word not in keys for word in last_words)


def match_pattern(pattern: str, text: str) -> Pairs:
    """Each named field of a pattern such as `{analyte}-{}`, with its text. Empty if none fits."""
    match = _compiled(pattern).fullmatch(text)
    fields = zip(_FIELD.findall(pattern), match.groups(), strict=True) if match else ()
    return [(field.strip(), value.strip()) for field, value in fields if field.strip()]


def fields_of(pattern: str) -> list[str]:
    """The named fields of a pattern. Raises ValueError if no text could be split by it."""
    fields = [name for field in _FIELD.findall(pattern) if (name := field.strip())]
    if not fields:
        raise ValueError("it needs a field in braces, which stands for the text that varies")
    if "}{" in pattern:
        raise ValueError("two fields need some text between them")
    return fields


def checked_line_patterns(patterns: tuple[str, ...]) -> tuple[str, ...]:
    """The patterns as they are. Raises ValueError for one that cannot give named values."""
    for fields in map(fields_of, patterns):
        if fields.count("name") != fields.count("value"):
            raise ValueError("each {name} needs its {value}")
    return patterns


@lru_cache(maxsize=64)
def _compiled(pattern: str) -> re.Pattern[str]:
    texts = _FIELD.split(pattern.strip())[::2]
    first, *between, last = (r"\s+".join(map(re.escape, re.split(r"\s+", t))) for t in texts)
    # A field ends at the first place that it can, so that no line takes long to refuse.
    fields = "".join(f"(?>(.+?){text})" for text in between)
    return re.compile(f"{first}{fields}(.+?){last}", re.IGNORECASE)


def _flattened(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list):
        for number, inner in enumerate(value, 1):
            yield from _flattened(f"{name}{number}", inner)
    else:
        yield " ".join(name.split()), "" if value is None else " ".join(str(value).split())
