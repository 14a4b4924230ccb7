"""What every Matplotlib figure shares."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from enose_daemon.service.wording import printable

LONGEST_LABEL = 32
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name stays text
    "figure.constrained_layout.use": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@contextmanager
def plotting(style: dict[Any, Any] | None = None) -> Iterator[None]:
    with matplotlib.rc_context(_STYLE | (style or {})), warnings.catch_warnings():
        # A script that the font lacks is boxes in a PNG, and a browser has fonts of its own.
        warnings.filterwarnings("ignore", "Glyph")
        yield


def label(name: str) -> str:
    text = printable(name)
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"
