"""The live terminal view. Users' text goes in as `Text`, never as markup."""

import logging
import time

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from enose_daemon.client import Address
from enose_daemon.service.wording import (
    describe,
    describe_alarm,
    describe_result,
    level_of,
    local_time,
    printable,
)
from enose_daemon.views.cautions import cautions
from enose_daemon.views.snapshot import Snapshot, follow

_BANNERS = {
    "watching": "black on green",
    "unacknowledged": "black on yellow",
    "alarm": "white on red",
    "silent": "white on magenta",
}
_ALARM_STYLES = {"active": "bold red", "acknowledged": "red", "recovered": "yellow"}
_FRAME = 0.2


def show_live(address: Address) -> None:
    with Live(screen=True, auto_refresh=False) as screen:
        drawn_at = 0.0
        for snapshot in follow(address):
            if time.monotonic() - drawn_at >= _FRAME:
                screen.update(draw(snapshot), refresh=True)
                drawn_at = time.monotonic()


def draw(snapshot: Snapshot) -> RenderableType:
    """The most urgent first, since a short screen cuts off the end."""
    banner = Text.assemble(
        _text(
            f" {snapshot.name}: {snapshot.state.upper()} ", _BANNERS.get(snapshot.state, "reverse")
        ),
        _text(f" {describe_result(snapshot.reading.fields())}", "bold"),
    )
    notes = [_text(note, "yellow") for note in cautions(snapshot.status)]
    sections = (
        _alarms(snapshot),
        _analytes(snapshot),
        [*_channels(snapshot), *notes, *map(_text, snapshot.upkeep())],
        _recent(snapshot),
    )
    return Group(banner, *(Group("", *section) for section in sections if section))


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _alarms(snapshot: Snapshot) -> list[RenderableType]:
    return [
        _text(
            f"{alarm['state']:<13}{alarm['severity']:<9}{alarm['id']}: {describe_alarm(alarm)}",
            _ALARM_STYLES.get(alarm["state"], "dim"),
        )
        for alarm in snapshot.status.get("alarms", ())
    ]


def _analytes(snapshot: Snapshot) -> list[RenderableType]:
    table = Table("analyte", "now", "", "of its range", "limits", box=None)
    for row in snapshot.rows():
        share = (row.amount or 0) / (row.high or 1)
        table.add_row(
            _text(row.name),
            _text(row.now, "bold red" if row.alarming else "bold" if row.found else "dim"),
            _text(row.detail),
            ProgressBar(1, share, 20, complete_style="blue", finished_style="red") if share else "",
            row.limits_text,
        )
    return [table] if table.rows else []


def _channels(snapshot: Snapshot) -> list[RenderableType]:
    if snapshot.silent or not (count := len(snapshot.status.get("channels", ()))):
        return []
    masked = snapshot.status["masked"]
    faults = [_text(f"  {channel}: {fault}", "yellow") for channel, fault in masked.items()]
    return [_text(f"{count - len(masked)} of {count} channels in use"), *faults]


def _recent(snapshot: Snapshot) -> list[RenderableType]:
    return [
        _text(
            f"{local_time(message)}  {describe(message)}",
            "yellow" if level_of(message) > logging.INFO else "dim",
        )
        for message in reversed(snapshot.recent)
    ]
