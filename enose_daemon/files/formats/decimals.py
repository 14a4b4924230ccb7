"""Whether a file's 1,234 is about one or about a thousand."""

from collections.abc import Sequence
from pathlib import Path

from enose_daemon.files.formats.lines import Line
from enose_daemon.files.options import ReadOptions
from enose_daemon.types.errors import InputError
from enose_drivers.text.cells import decimal_marks

_CELLS_ENOUGH = 400


def find_decimal_mark(
    path: Path, head: Sequence[Line], separator: str, options: ReadOptions
) -> str | None:
    """The mark that the first rows prove. With None, a number's only mark is its decimal one."""
    if options.decimal:
        return {"point": ".", "comma": ","}[options.decimal]
    rows = head[: 1 + _CELLS_ENOUGH // len(head[0].cells)] if head else ()
    proved, doubtful = decimal_marks(cell for row in rows for cell in row.cells)
    if len(proved) == 1:
        return proved.pop()
    marks = {cell[-4] for cell in doubtful}
    if len(proved) > 1 or len(marks) > 1:
        suspects = [cell for cell in doubtful if "," in cell] or doubtful
    elif marks == {","} and separator != ";":
        suspects = doubtful
    elif marks == {"."} and separator == ",":
        suspects = []
    else:
        suspects = _beside_whole_numbers(doubtful, rows)
    if suspects:
        line = next((row.number for row in rows if suspects[0] in map(str.strip, row.cells)), 1)
        raise InputError(
            f"{path}, line {line}: the mark in {suspects[0]} may be a decimal or a thousands "
            "one. Give --decimal point or --decimal comma"
        )
    return marks.pop() if marks else "." if separator == "," else None


def _beside_whole_numbers(doubtful: Sequence[str], rows: Sequence[Line]) -> list[str]:
    """No format of decimals writes both 1.200 and 800 in one column."""
    padded = {cell for cell in doubtful if cell.endswith("0")}
    for column in zip(*(row.cells for row in rows), strict=False):
        cells = [cell.strip() for cell in column]
        if any(cell.isdigit() and cell != "0" for cell in cells) and padded.intersection(cells):
            return [cell for cell in cells if cell in padded]
    return []
