"""What one cell holds: a number in any common spelling, a time, nothing, or text."""

import math
import re
import unicodedata
from collections.abc import Iterable

from enose_drivers.text.clocks import RESPELLINGS, TIMESTAMP
from enose_drivers.text.units import conversion, split_quantity, standard_unit

MISSING = frozenset(
    {"", "-", "--", "---", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "nil", "err", "error"}
    | {"unavailable", "#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
    | {"1.#qnan", "-1.#ind", "-nan(ind)", "<na>"}
)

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
    if text.casefold() == "ovf":  # as an Arduino prints a number that is too large
        return math.inf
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


def parse_quantity(cell: str, unit: str | None, decimal: str | None = None) -> float | None:
    """The number in `unit`, whichever follows it. None for text, or a unit of something else."""
    number, written = split_quantity(cell)
    value = math.nan if cell.strip() == "None" else parse_number(number, decimal)
    factor = conversion(standard_unit(written), unit) if written else 1.0
    return None if value is None or factor is None else value * factor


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
