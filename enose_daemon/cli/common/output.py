"""Results on stdout and progress on stderr, for people and for programs."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Annotated, TextIO

from cyclopts import Parameter

from enose_daemon.service.wording import printable
from enose_daemon.types.progress import Progress

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]

_SECONDS_BETWEEN_LINES = 2.0


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps(fields))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None
) -> None:
    """Plain aligned text, in which no cell is markup."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), file=file)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line now and then, and none for quick work."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as rich
    from rich.console import Console

    columns = (
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with rich.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("starting", total=1.0)
        yield lambda what, share: bar.update(task, description=what, completed=min(share, 0.999))


def _progress_lines() -> Progress:
    last = time.monotonic()

    def report(what: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            print(f"{printable(what)}: {share:.0%}", file=sys.stderr, flush=True)

    return report
