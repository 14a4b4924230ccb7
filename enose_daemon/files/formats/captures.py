"""What a board printed and a terminal saved, turned into a plain table line for line."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from enose_daemon.files.formats.layout import Layout
from enose_daemon.files.formats.lines import SPACES, Line, explaining_quotes, find_separator
from enose_daemon.files.table import refuse, shown
from enose_daemon.files.text import PIECE_BYTES, Text, first_lines
from enose_drivers.text.cells import is_timestamp, is_word
from enose_drivers.text.units import split_quantity

# The terminal's own clock, as in `12:00:01.250 -> ` and `[2026-01-05 12:00:01] `.
_STAMPED = re.compile(r"\[?([\d:./T -]{7,30}?)(?:\]| ->| >)(?: |$)(.*)")
_TABBED = re.compile(r"([^\t]+)(?:\t|$)([^\t]*)")  # as CoolTerm puts it
_ONE_NUMBER_OR_TWO = re.compile(r"-?\d+,\d+")
# A whole row in quotes, brackets or Python's b'', or with another locale's separators after it.
_WRAPPED = re.compile(r"""(?:b?['"]|[\[(])([^'";]*?)(?:\\r)?(?:\\n)?['"\])];*|([^;]*);+""")
_PAIR = re.compile(r"([^\W\d][^,;|\t:=]{0,60}?) ?[:=]\s*([^\s,;|]+)(?: ([^\s,;|:=]+))?")
_BETWEEN_PAIRS = re.compile(r"[\s,;|]*")
_LINES_TO_JUDGE_BY = 18


class Capture:
    """`layout` is known here if each value has its name beside it, and so there is no header."""

    def __init__(self, text: Text, decimal: str | None) -> None:
        self.path, self._text = text.path, text
        lines = [line.strip() for line in first_lines(text) if line.strip()]
        self._stamp = _TABBED if self._has_tabbed_stamps(lines, decimal) else _STAMPED
        self._is_stamped = _mostly(lambda line: is_timestamp(self._split_stamp(line)[0]), lines)
        lines = [self._split_stamp(line)[1] for line in lines] if self._is_stamped else lines
        self._is_wrapped = _mostly(lambda s: s.count(",") > 1 and _unwrapped(s) != s, lines)
        lines = list(map(_unwrapped, lines)) if self._is_wrapped else lines
        self._names = _recurring_names(lines)
        self.is_needed = bool(self._is_stamped or self._is_wrapped or self._names)
        with explaining_quotes(self.path, 0):
            separator = find_separator(lines) if self.is_needed else SPACES
        self._separator = None if separator == SPACES else separator
        headings = ["", *self._names]
        self.layout = Layout("\t", headings, None, len(headings), 0) if self._names else None

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        sample: dict[str, str] = {}
        for data, share in self._text.pieces(size):
            lines = (self._plain(line, sample) for line in io.StringIO(data.decode()))
            yield "".join(lines).encode(), share

    def _has_tabbed_stamps(self, lines: Sequence[str], decimal: str | None) -> bool:
        """Whether a clock and a tab precede several values, unlike in a table of two columns."""
        if not _mostly(lambda line: line.count("\t") == 1, lines):
            return False
        parts = [line.split("\t", 1) for line in lines if "\t" in line]
        rests = [rest.strip() for _, rest in parts]
        if not all(is_timestamp(stamp) for stamp, _ in parts):
            return False
        if not _mostly(_ONE_NUMBER_OR_TWO.fullmatch, rests):
            return _mostly(lambda rest: "," in rest or ";" in rest or _pairs(rest), rests)
        if any(rest.count(",") == 1 and all(map(is_word, rest.split(","))) for rest in rests):
            return True
        if decimal is None:
            refuse(
                f"{self.path}: {shown(rests[-1])} may be two values or one. "
                "Give --decimal point for two, or --decimal comma for one"
            )
        return decimal == "point"

    def _split_stamp(self, line: str) -> tuple[str, str]:
        match = self._stamp.fullmatch(line)
        if not match or (self._stamp is _TABBED and not is_timestamp(match[1])):
            return "", line
        return match[1], match[2].strip()

    def _plain(self, line: str, sample: dict[str, str]) -> str:
        stamp, rest = self._split_stamp(line.strip()) if self._is_stamped else ("", line.strip())
        rest = _unwrapped(rest) if self._is_wrapped else rest
        if self._names:
            cells = self._named_values(rest, sample)
        else:
            cells = rest.split(self._separator) if rest else []
        if cells and (self._is_stamped or self._names):
            cells = ["" if Line(0, 0, cells).is_message else stamp, *cells]
        return "\t".join(cells) + "\n" * line.endswith("\n")

    def _named_values(self, line: str, sample: dict[str, str]) -> list[str]:
        """A sample may take several lines, and ends with its last name."""
        pairs = _pairs(line)
        if pairs.keys().isdisjoint(self._names):
            return []
        sample |= pairs
        if self._names[-1] not in pairs and len(pairs) == 1:
            return []
        return [sample.pop(name, "") for name in self._names]


def _mostly(test: Callable[[str], object], lines: Sequence[str]) -> bool:
    last = lines[-_LINES_TO_JUDGE_BY:]
    return 2 * sum(bool(test(line)) for line in last) > len(last)


def _unwrapped(line: str) -> str:
    match = _WRAPPED.fullmatch(line)
    return match[1] or match[2] or "" if match else line


def _pairs(line: str) -> dict[str, str]:
    """The names and values of `MQ2: 310, T=21.5 C`, or none if the line holds anything else."""
    pairs, place = {}, 0
    while match := _PAIR.match(line, place):
        has_unit = split_quantity(f"0 {match[3] or ''}")[1]
        pairs[match[1]] = f"{match[2]} {match[3]}" if has_unit else match[2]
        gap = _BETWEEN_PAIRS.match(line, match.end(3 if has_unit else 2))
        place = gap.end() if gap else len(line)
    return pairs if place == len(line) else {}


def _recurring_names(lines: Sequence[str]) -> list[str]:
    """In the order of the fullest line. Names that only start-up prints are left out."""
    found = sorted(map(_pairs, lines), key=len, reverse=True)
    counts = Counter(name for pairs in found for name in pairs)
    often = max(1, max(counts.values(), default=0) / 2)
    names = [name for name, count in counts.items() if count > often]

    def has_a_number(line: str) -> bool:
        return any(n in names and not is_word(v.split()[0]) for n, v in _pairs(line).items())

    return names if _mostly(has_a_number, lines) else []
