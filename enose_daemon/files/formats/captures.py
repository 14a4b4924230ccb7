"""What a board printed and a terminal saved, turned into a plain table line for line."""

import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence

from enose_daemon.files.formats.layout import Layout
from enose_daemon.files.formats.lines import SPACES, explaining_quotes, find_separator
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.table import refuse, shown
from enose_daemon.files.text import PIECE_BYTES, Text, first_lines
from enose_drivers.text.cells import is_timestamp, is_value, is_word
from enose_drivers.text.lines import (
    Pairs,
    is_message,
    name_key,
    named_values,
    only_mentions,
    split_stamp,
    unwrapped,
)
from enose_drivers.text.samples import SampleAssembler
from enose_drivers.text.units import split_quantity

_ONE_NUMBER_OR_TWO = re.compile(r"-?\d+,\d+")
_LINES_TO_JUDGE_BY = 18

_Stamped = tuple[str, str]  # the clock before a line, and a value in that line


class Capture:
    """`layout` is known here if each value has its name beside it, and so there is no header."""

    def __init__(self, text: Text, options: ReadOptions) -> None:
        self.path, self._text, self._patterns = text.path, text, options.line_patterns
        lines = [line.strip() for line in first_lines(text) if line.strip()]
        self._is_tabbed = self._has_tabbed_stamps(lines, options.decimal)
        self._is_stamped = _mostly(lambda line: self._split_stamp(line)[0], lines)
        lines = [self._split_stamp(line)[1] for line in lines] if self._is_stamped else lines
        self._is_wrapped = _mostly(lambda s: s.count(",") > 1 and unwrapped(s) != s, lines)
        lines = list(map(unwrapped, lines)) if self._is_wrapped else lines
        self._names = _recurring_names(lines, self._patterns)
        if self._patterns and not self._names:
            refuse(f"{self.path}: no line at its start fits --line-pattern {self._patterns[0]!r}")
        self.is_needed = bool(self._is_stamped or self._is_wrapped or self._names)
        with explaining_quotes(self.path, 0):
            separator = find_separator(lines) if self.is_needed and not self._names else SPACES
        self._separator = None if separator == SPACES else separator
        headings = ["", *self._names.values()]
        self.layout = Layout("\t", headings, None, len(headings), 0) if self._names else None

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        samples = SampleAssembler[_Stamped](list(self._names))
        # A line may end two samples, and the later waits so that each row keeps its line's number.
        waiting = deque[dict[str, _Stamped]]()
        for data, share in self._text.pieces(size):
            rows = []
            for line in io.StringIO(data.decode()):
                stamp, rest = (
                    self._split_stamp(line.strip()) if self._is_stamped else ("", line.strip())
                )
                rest = unwrapped(rest) if self._is_wrapped else rest
                if self._names:
                    waiting += samples.add(self._values_in(rest, stamp))
                    row = self._named_row(waiting.popleft()) if waiting else ""
                else:
                    row = self._placed_row(rest, stamp)
                rows.append(row + "\n" * (line.endswith("\n") or bool(waiting)))
            yield "".join(rows).encode(), share
        if rest_of_file := [*waiting, *samples.finish()]:
            yield "".join(f"{self._named_row(each)}\n" for each in rest_of_file).encode(), 1.0

    def _has_tabbed_stamps(self, lines: Sequence[str], decimal: str | None) -> bool:
        """Whether a clock and a tab precede several values, unlike in a table of two columns."""
        if not _mostly(lambda line: line.count("\t") == 1, lines):
            return False
        parts = [line.split("\t", 1) for line in lines if "\t" in line]
        rests = [rest.strip() for _, rest in parts]
        if not all(is_timestamp(stamp) for stamp, _ in parts):
            return False
        if not _mostly(_ONE_NUMBER_OR_TWO.fullmatch, rests):
            return _mostly(lambda s: "," in s or ";" in s or named_values(s, self._patterns), rests)
        if any(rest.count(",") == 1 and all(map(is_word, rest.split(","))) for rest in rests):
            return True
        if decimal is None:
            refuse(
                f"{self.path}: {shown(rests[-1])} may be two values or one. "
                "Give --decimal point for two, or --decimal comma for one"
            )
        return decimal == "point"

    def _split_stamp(self, line: str) -> tuple[str, str]:
        if not self._is_tabbed:
            return split_stamp(line)
        stamp, _, rest = line.partition("\t")  # as CoolTerm puts it
        return (stamp, rest.strip()) if is_timestamp(stamp) else ("", line)

    def _placed_row(self, line: str, stamp: str) -> str:
        cells = line.split(self._separator) if line else []
        if cells and self._is_stamped:
            cells.insert(0, "" if is_message(cells) else stamp)
        return "\t".join(cells)

    def _values_in(self, line: str, stamp: str) -> dict[str, _Stamped]:
        pairs = named_values(line, self._patterns)
        keys = [name_key(name) for name, _ in pairs]
        if only_mentions(keys, self._names):
            return {}
        values = zip(keys, pairs, strict=True)
        return {key: (stamp, value) for key, (_, value) in values if key in self._names}

    def _named_row(self, sample: dict[str, _Stamped]) -> str:
        cells = [sample[key][1].replace('"', "") if key in sample else "" for key in self._names]
        return "\t".join([next(iter(sample.values()))[0], *cells])


def _mostly(test: Callable[[str], object], lines: Sequence[str]) -> bool:
    last = lines[-_LINES_TO_JUDGE_BY:]
    return 2 * sum(bool(test(line)) for line in last) > len(last)


def _recurring_names(lines: Sequence[str], patterns: Sequence[str]) -> dict[str, str]:
    """The board's names by their keys, if its values are named. Those of messages are left out."""
    found = {line: named_values(line, patterns) for line in lines}
    counts = Counter(key for line in lines for key in {name_key(name) for name, _ in found[line]})
    often = max(1, max(counts.values(), default=0) / 2)
    keys = {key for key, count in counts.items() if count > often}
    for line, pairs in found.items():
        # A rare name counts where it is surely no message: in a sample's JSON, or in a pattern.
        own = {name_key(name) for name, _ in pairs}
        if patterns or (line.startswith("{") and own & keys):
            keys |= own

    def names_a_number(pairs: Pairs) -> bool:
        if only_mentions([name_key(name) for name, _ in pairs], keys):
            return False
        return any(name_key(n) in keys and not is_word(split_quantity(v)[0]) for n, v in pairs)

    def has_bare_numbers(line: str) -> bool:
        cells = re.split(r"[\s,;|]+", line)
        return not found[line] and 2 * sum(map(is_value, cells[:99])) >= len(cells[:99])

    named = [line for line in lines if names_a_number(found[line])]
    if not named:
        return {}
    with_numbers = [line for line in lines if line in named or has_bare_numbers(line)]
    if not patterns and not _mostly(named.__contains__, with_numbers):
        return {}
    whole = [line for line in named if len(found[line]) >= len(keys)]
    names = [name for line in whole or named for name, _ in found[line] if name_key(name) in keys]
    first_spellings = {name_key(name): name for name in reversed(names)}
    return {key: first_spellings[key] for key in dict.fromkeys(map(name_key, names))}
