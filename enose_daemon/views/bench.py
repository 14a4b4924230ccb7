"""The terminal during a bench run: live channels and the line being typed, or plain lines."""

import sys
from codecs import getincrementaldecoder
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from enose_daemon.bench.guides import describe
from enose_daemon.bench.run import BenchRun
from enose_daemon.operating_system import read_keys, unechoed_keys
from enose_daemon.service.wording import printable

MOST_CHANNELS = 48
BACKSPACES = "\x7f\b"
CONTROL_D = "\x04"


class Keyboard:
    """Lines from stdin, without waiting for them. Its end reads as `q`."""

    def __init__(self) -> None:
        self.typed = ""
        self._decoder = getincrementaldecoder("utf-8")("replace")

    def lines(self) -> Iterator[str]:
        if (raw := read_keys()) is None:
            return
        for key in self._decoder.decode(raw) if raw else CONTROL_D:
            if key in ("\n", CONTROL_D):
                line, self.typed = self.typed, ""
                yield line if key == "\n" else "q"
            elif key in BACKSPACES:
                self.typed = self.typed[:-1]
            elif key.isprintable():
                self.typed += key


@contextmanager
def bench_screen(run: BenchRun, keyboard: Keyboard | None) -> Iterator[Console]:
    """What is printed to the console scrolls above the live view."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    with ExitStack() as undo:
        if console.is_terminal:
            if keyboard and sys.stdin.isatty():
                undo.enter_context(unechoed_keys())  # the echo would be drawn over
            live = Live(
                console=console,
                get_renderable=lambda: _view(run, keyboard),
                refresh_per_second=8,
                transient=True,
            )
            undo.enter_context(live)
        yield console


def _view(run: BenchRun, keyboard: Keyboard | None) -> RenderableType:
    info, latest, clean = run.connection.info, run.latest, run.clean
    if info is None or latest is None or clean is None:
        return Text("Waiting for the first sample...")
    with np.errstate(all="ignore"):
        changes = 100 * (latest / clean - 1)
    rows = list(zip(info.channels, latest, changes, strict=True))[:MOST_CHANNELS]
    width = max(len(name) for name, _, _ in rows)
    cells = [
        Text(f"{printable(name):>{width}} {value:10.6g} {change:+7.3f} %")
        if np.isfinite(value)
        else Text(f"{printable(name):>{width}}  no value", "red")
        for name, value, change in rows
    ]
    air = describe(run.guide.present(run.now))
    heading = Text(printable(f"{run.now:.0f} s   {air}   {run.files.samples} samples"), "bold")
    if run.trouble:
        heading = Text(printable(f"NO SAMPLES: {run.trouble}"), "bold red")
    instruction = Text(printable(run.guide.instruction(run.now)), "cyan")
    prompt = [Text(f"> {keyboard.typed}_")] if keyboard else []
    return Group(heading, Columns(cells, padding=(0, 3)), instruction, *prompt)
