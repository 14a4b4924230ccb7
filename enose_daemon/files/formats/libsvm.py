"""libsvm's tables, with lines such as `class;amount 1:0.5 3:0.2`, turned into plain ones."""

import re
from collections.abc import Iterator, Sequence

from enose_daemon.files.formats.layout import Layout
from enose_daemon.files.table import check_width
from enose_daemon.files.text import PIECE_BYTES, Text

LINE = re.compile(r"[+-]?[\w.]+(;[\d.eE+-]+)?([ \t]+\d{1,9}:[\d.eE+-]+){2,}\s*(#.*\s*)?")
_FEATURE = re.compile(r"\s(\d{1,9}):(\S*)")
_LAST_INDEX = re.compile(rb"\s(\d{1,9}):\S*[ \t]*(?:#.*)?$", re.MULTILINE)


class LibsvmText:
    """The features are the channels f1, f2 and so on. One that a line omits is 0."""

    def __init__(self, text: Text, first_line: str, model_channels: Sequence[str]) -> None:
        self.path, self._text = text.path, text
        lasts = [int(name[1:]) for name in model_channels if re.fullmatch(r"f\d+", name)]
        lasts += [max(map(int, _LAST_INDEX.findall(data)), default=0) for data, _ in text.pieces()]
        check_width(self.path, max(lasts))
        self._indices = list(map(str, range(0 if " 0:" in first_line else 1, max(lasts) + 1)))
        headings = ["label", *["concentration [ppm]"] * (";" in first_line.split()[0])]
        headings += [f"f{index}" for index in self._indices]
        self.layout = Layout("\t", headings, None, len(headings), 0)

    def pieces(self, size: int = PIECE_BYTES) -> Iterator[tuple[bytes, float]]:
        for data, share in self._text.pieces(size):
            yield "".join(map(self._row, data.decode().splitlines())).encode(), share

    def _row(self, line: str) -> str:
        words = (line := line.partition("#")[0]).split()
        features = dict(_FEATURE.findall(line))
        if len(features) != len(words) - 1 or not features.keys() <= set(self._indices):
            return " ".join(words) + "\n"  # as one cell, which the table refuses with its line
        values = (features.get(index, "0") for index in self._indices)
        return "\t".join([*words[0].split(";"), *values]) + "\n"
