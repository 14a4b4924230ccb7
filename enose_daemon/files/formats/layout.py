"""Where the table is in a text file, judged from its first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median

from enose_daemon.files.formats.chatter import is_chatter
from enose_daemon.files.formats.lines import (
    ROWS_THAT_SHOW_DATA,
    SPACES,
    Line,
    find_separator,
    split_lines,
    usual_width,
)
from enose_drivers.text.cells import clean_text, is_missing, is_value, is_word, parse_number
from enose_drivers.text.roles import keyword_role
from enose_drivers.text.units import is_unit, split_unit

_HEADER_MARK = re.compile(r"^\s*#\s*(header\s*:)?\s*", re.IGNORECASE)
_HAS_WORDS = re.compile(r"[^\d\s.,eE+-]")
_SETTING = re.compile(r"[:=] ?\S")
_NUMBERS_OR_SAMPLE = (
    "may number the columns, or be a sample. Put # before it, or a header of names above it"
)
_BETWEEN_SPACED_NAMES = (r"\s\s+|\t", r"\s+(?![\[(\s])")


@dataclass(frozen=True)
class Layout:
    separator: str
    headings: list[str] | None
    units: list[str] | None
    width: int
    lines_above: int  # the first row of data comes after these
    doubt: str = ""  # of the last of those lines


def find_layout(lines: Sequence[str]) -> Layout | None:
    """None if the lines hold no row at all."""
    separator = find_separator(lines)
    everything = list(split_lines(lines, separator))
    rows = [row for row in everything if not row.is_comment] or everything
    if not rows:
        return None
    width = usual_width(rows)[0]
    data = rows[len(rows) // 2 :]
    data = ([row for row in data if not row.is_message] or data)[-ROWS_THAT_SHOW_DATA:]
    header = _find_header(rows, data) or _find_commented_header(everything, width)
    if header is None:
        usual = [row for row in rows if len(row.cells) == width]
        first = next((row for row in usual if _has_values(row, data)), usual[0])
        if not _numbers_the_columns(first):
            return Layout(separator, None, None, width, first.number - 1)
        is_doubtful = _could_be_a_sample(first, [r for r in usual if r.number > first.number])
        return Layout(separator, None, None, width, first.last, _NUMBERS_OR_SAMPLE * is_doubtful)
    headings, units = _headings(header, lines[header.number - 1], data, separator), None
    below = next((row for row in rows if row.number > header.number), None)
    if below and _is_second_header(below, data) and not _is_stray(below, header):
        header = below
        lower = [clean_text(cell) for cell in below.cells] + [""] * len(headings)
        if _are_names(lower):
            headings = [low or high for high, low in zip(headings, lower, strict=False)]
        else:
            units = lower[: len(headings)]
    return Layout(separator, headings, units, len(headings), header.last)


def _find_header(rows: Sequence[Line], data: Sequence[Line]) -> Line | None:
    """Titles and export details have fewer names than the header, and so have rows of data."""
    filled = median(len(_filled(row)) for row in data)
    widest = max(len(row.cells) for row in data)

    def rank(row: Line) -> int:
        if not _HAS_WORDS.search("".join(row.cells)):
            return 0
        cells = _filled(row)
        words = {cell for cell in cells if is_word(cell)}
        keywords = sum(keyword_role(split_unit(word)[0]) is not None for word in words)
        is_wordy = 2 * len(words) > len(cells) and len(cells) <= widest
        is_wordy &= len(row.cells) >= filled and not all(map(_SETTING.search, cells))
        if any(map(is_value, cells)) and any(_has_words_of(row, other) for other in data):
            return 0
        if 2 * len(cells) <= filled or not (keywords or is_wordy) or is_chatter(cells):
            return 0
        # Beside a known name, numbers are names too, such as a spectrum's wavelengths.
        return 2 * keywords + len(set(cells) if keywords else words)

    header = max(rows, key=rank)
    if not (best := rank(header)):
        return None
    if len(_filled(header)) > widest:  # it may head a table of the instrument's settings
        below = [row for row in rows if row.number > header.number and len(row.cells) == widest]
        timed = [
            row for row in below if _names_time(row.cells) and not any(map(is_value, row.cells))
        ]
        header, best = (timed[0], rank(timed[0])) if timed else (header, best)
    # Of equals, the header is the last before the data, unless it is the other's second row.
    later = takewhile(lambda row: row.is_message, rows[rows.index(header) + 1 :])
    equals = [row for row in later if rank(row) == best and _are_names(_filled(row))]
    return equals[-1] if equals and equals[-1].number > header.last + 1 else header


def _has_words_of(row: Line, other: Line) -> bool:
    """Whether two rows differ in their numbers alone, as rows of data with one label do."""
    pairs = zip(row.cells, other.cells, strict=False)
    return row.cells != other.cells and all(a == b or is_value(a) for a, b in pairs)


def _headings(header: Line, line: str, data: Sequence[Line], separator: str) -> list[str]:
    cells, width = header.cells, usual_width(data)[0]
    if separator == SPACES and len(cells) > width:
        splits = (re.split(pattern, line.strip(" #\n")) for pattern in _BETWEEN_SPACED_NAMES)
        cells = next((names for names in splits if len(names) == width), cells)
    # R writes each row's number, under no heading.
    numbers = [int(row.cells[0]) for row in data if row.cells[0].isdecimal() and row.cells[-1]]
    offsets = {row.number - number for row, number in zip(data, numbers, strict=False)}
    is_numbered = len(numbers) == len(data) and offsets == {header.number}
    is_numbered &= separator != "," and len(cells) == width - 1
    return [""] * is_numbered + [clean_text(cell) for cell in cells]


def _numbers_the_columns(row: Line) -> bool:
    """As pandas does for columns with no names."""
    cells = row.cells[1:] if not row.cells[0] else row.cells
    return cells == list(map(str, range(len(cells))))


def _could_be_a_sample(row: Line, below: Sequence[Line]) -> bool:
    """Whether a short row of 0, 1, 2 is like the rows below it, in size and in spelling."""
    if not row.cells[0] or len(row.cells) > 4:
        return False
    for place, cells in enumerate(zip(*(line.cells for line in below), strict=True)):
        numbers = [parse_number(cell) or 0 for cell in cells if is_value(cell)] or [place]
        reach = max(numbers) - min(numbers) + 1
        is_near = min(numbers) - reach <= place <= max(numbers) + reach
        if not is_near or all("." in cell for cell in cells):
            return False
    return True


def _is_stray(row: Line, header: Line) -> bool:
    """Whether a line of words below the header is a message, and not more of the header."""
    cells, names = _filled(row), _filled(header)
    if len(row.cells) < len(names):
        return not all(map(is_unit, cells))
    is_whole = len(set(names)) == len(row.cells) == len(cells)
    loses_time = _names_time(names) and not _names_time(cells)
    return is_chatter(cells) or (is_whole and loses_time and _are_names(cells))


def _names_time(cells: Sequence[str]) -> bool:
    return any(keyword_role(split_unit(cell)[0]) == "time" for cell in cells)


def _find_commented_header(rows: Sequence[Line], width: int) -> Line | None:
    header = None
    for row in rows:
        if not row.is_comment:
            if len(row.cells) == width and any(map(is_value, row.cells)):
                break
            continue
        cells = [_HEADER_MARK.sub("", row.cells[0]), *row.cells[1:]]
        if len(cells) == width + 1 and not cells[0]:
            del cells[0]
        if len(cells) == width and 2 * sum(map(is_word, cells)) > width:
            header = Line(row.number, row.last, cells)
    return header


def _has_values(row: Line, data: Sequence[Line]) -> bool:
    return 2 * sum(map(is_value, row.cells)) >= min(sum(map(is_value, r.cells)) for r in data)


def _is_second_header(row: Line, data: Sequence[Line]) -> bool:
    """Whether it has no value, and words or dashes where the data has values."""
    places = {place for line in data for place, cell in enumerate(line.cells) if is_value(cell)}
    cells = [cell.strip() for place, cell in enumerate(row.cells) if place in places]
    return any(is_word(cell) or cell == "-" for cell in cells) and not any(map(is_value, cells))


def _are_names(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if cell]
    unit_like = (is_unit(name) or is_missing(name) or name[0] in "[(" for name in names)
    return len(set(names)) == len(names) and not any(unit_like)


def _filled(row: Line) -> list[str]:
    return [text for cell in row.cells if (text := cell.strip())]
