"""What one cell holds: a number in any common spelling, a time, nothing, or text."""

import math
import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    {"", "-", "--", "---", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "nil", "err", "error"}
    | {"ovf", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {"1.#qnan", "-1.#ind", "-nan(ind)", "<na>"}
)

_CLOCK = (
    r"(?P<hour>\d{1,4}):(?P<minute>\d\d?)(?::(?P<second>\d\d?(?:[.,]\d+)?))?"
    r"\s*(?P<half>[AaPp])?(?:\.?[Mm]\.?)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<zone_hour>[+-]\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DATE = (
    r"(?:[A-Za-z]{3,9},? )??(?P<first>\d{1,4}|[A-Za-z]{3,9})(?P<mark>[-/. ]) ?"
    r"(?P<second_part>\d\d?|[A-Za-z]{3,9})[-/., ] ?(?P<third>\d{1,4})"
)
TIMESTAMP = rf"^(?:{_DATE}(?:$|,?[T_ ]\s*))?(?:{_CLOCK})?$"

# Other spellings, each with the one above that it stands for.
RESPELLINGS = {
    r"^(20\d\d)([01]\d)([0-3]\d)[T_ -]?([0-2]\d)([0-5]\d)(\d\d(?:\.\d+)?Z?)$": (
        r"\1-\2-\3 \4:\5:\6"
    ),
    r"^(\S{8,10}[T_ ]\d\d?)[-._](\d\d)[-._](\d\d(?:[.,]\d+)?)$": r"\1:\2:\3",
    r"^(.{0,12}\d:\d\d:\d\d):(\d{3})$": r"\1.\2",
    r"^[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) ([\d:.]+) (\d{4})$": r"\2 \1 \4 \3",
    r"^0 days (.*)$": r"\1",
    r"^(\d\d?:\d\d[.,]\d+)$": r"0:\1",
}

_IS_TIMESTAMP = re.compile("|".join([TIMESTAMP, *RESPELLINGS]))
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?")
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-")
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ufeff\u200b]")
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
_LONGEST_NUMBER = 400
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def clean_text(cell: str) -> str:
    """One spelling for text that looks the same, less the quote that kept it from a spreadsheet."""
    text = " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", cell)).split())
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def parse_number(cell: str, decimal: str | None = None) -> float | None:
    """NaN for a missing value, and None for text. `decimal` settles 1,234 and 1.234."""
    text = _normalised(cell)
    if text.casefold() in MISSING:
        return math.nan
    if len(text) > _LONGEST_NUMBER:
        return None
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    either = _EITHER.fullmatch(text)
    is_fraction = either is not None and decimal in (None, either[1])
    if not is_fraction and (grouped := _GROUPED.fullmatch(text)):
        text = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def is_timestamp(cell: str) -> bool:
    text = _normalised(cell)
    return bool(text) and _IS_TIMESTAMP.match(text) is not None


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_word(cell: str) -> bool:
    """Neither a number, a time nor a missing value."""
    return not _PLAIN.fullmatch(cell) and parse_number(cell) is None and not is_timestamp(cell)


def is_value(cell: str) -> bool:
    return not is_missing(cell) and not is_word(cell)


def decimal_marks(cells: Iterable[str]) -> tuple[set[str], list[str]]:
    """The decimal marks that these cells prove, and the cells that can be read either way."""
    proved, doubtful = set(), []
    for text in map(_normalised, cells):
        marks = [character for character in text if character in ".,"]
        if _EITHER.fullmatch(text):
            doubtful.append(text)
        elif marks and parse_number(text) is not None and text.casefold() not in MISSING:
            is_grouping = marks.count(marks[-1]) > 1
            proved.add({".": ",", ",": "."}[marks[-1]] if is_grouping else marks[-1])
    return proved, doubtful


def _normalised(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES)
    return cell.strip(" \t\n\0")
