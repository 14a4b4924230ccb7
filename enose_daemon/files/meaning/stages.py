"""The column that says which air the sensors were in."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from enose_daemon.files.columns import Column, column_for
from enose_daemon.files.table import Rows, Table, refuse, shown
from enose_drivers.block import Stage
from enose_drivers.text.cells import clean_text

_WORDS = {
    **dict.fromkeys(("sample", "sampling", "expose", "exposure", "measure"), Stage.SAMPLE),
    **dict.fromkeys(("reference", "baseline", "stabilise", "stabilize", "zero"), Stage.REFERENCE),
    **dict.fromkeys(("purge", "recovery", "flush", "idle"), Stage.PURGE),
}
_NUMBERS = {str(stage.value): stage for stage in Stage}
# PCnose's flag counts the steps of a Cyranose's cycle, of which 2 and 3 draw the sample.
_PCNOSE = {str(flag): Stage.PURGE for flag in range(10)}
_PCNOSE |= {"1": Stage.REFERENCE, "2": Stage.SAMPLE, "3": Stage.SAMPLE}


@dataclass(frozen=True)
class StageColumn:
    column: Column
    meanings: dict[str, Stage]

    def read(self, rows: Rows) -> NDArray[np.uint8]:
        texts = rows.texts(self.column)
        stages = {text: self.meanings.get(_key(text)) for text in set(texts)}
        for text in (text for text, stage in stages.items() if stage is None):
            refuse(
                f"{rows.where(texts.index(text), self.column)}: {shown(text)} is not sample, "
                f"reference or purge. Correct it, or give --role '{self.column}=ignore'"
            )
        return np.array([stages[text] for text in texts], dtype=np.uint8)


def find_stage_column(
    table: Table, columns: list[Column]
) -> tuple[list[Column], StageColumn | None]:
    """The columns with the stage's role settled, and its reader. Bare numbers need --role."""
    column, meanings = column_for(columns, "stage"), _WORDS
    flag = next((c for c in columns if c.name.casefold() == "flag" and c.why != "--role"), None)
    if flag and "pcnose" in table.title.casefold():
        column, meanings = replace(flag, role="stage"), _PCNOSE
    elif column is None:
        return columns, None
    elif column.why == "--role":
        meanings = _WORDS | _NUMBERS
    elif not all(_key(cell) in _WORDS for cell in column.head):
        column = replace(column, role="ignore", why="not sample, reference or purge")
    settled = [column if each.place == column.place else each for each in columns]
    return settled, StageColumn(column, meanings) if column.role == "stage" else None


def _key(cell: str) -> str:
    text = clean_text(cell).casefold()
    return text.partition(".")[0] if text[:1].isdigit() else text.rstrip(".")
