"""`enose watch`."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.output import Flag
from enose_daemon.cli.common.target import JsonFlag, KeyFile, Target, address_of, seconds_in
from enose_daemon.client import Subscription
from enose_daemon.client.subscription import PATIENCE
from enose_daemon.messages import Message
from enose_daemon.service.logs import setup_logs
from enose_daemon.service.wording import News, describe, local_time, printable
from enose_daemon.types.errors import InputError
from enose_daemon.views.watch.bookmark import Bookmark
from enose_daemon.views.watch.notifier import Notifier


def watch(
    config: Target,
    *,
    as_json: JsonFlag = False,
    since: Annotated[int | None, Parameter(validator=Number(gte=0, lt=2**63))] = None,
    everything: Annotated[Flag, Parameter(name="--all")] = False,
    command: Annotated[str | None, Parameter(name="--exec")] = None,
    remind: str = "15min",
    bookmark: Path | None = None,
    patience: Annotated[float, Parameter(validator=Number(gte=2))] = PATIENCE,
    key: KeyFile = None,
) -> None:
    """Follow readings, events and alarms: a live view in a terminal, and lines otherwise.

    Parameters
    ----------
    since
        Print the journaled messages after this number, and then each new one.
    everything
        Print every reading and heartbeat too.
    command
        A shell command to run when an alarm changes, and when the daemon falls silent. It gets
        the message as JSON on stdin, and is tried until it exits with 0.
    remind
        How often --exec is told again of an alarm that nobody acknowledges. With 0 it gets no
        reminders, and every change of an alarm that comes and goes.
    bookmark
        A file that keeps the place in the journal and the undelivered messages, so that a
        restart misses nothing.
    patience
        Seconds without word from the daemon that count as silence.
    """
    address = address_of(config, key)
    has_screen = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    if has_screen and since is None and command is None and not (as_json or everything or bookmark):
        from enose_daemon.views.watch.terminal import show_live

        show_live(address)
        return
    if command is not None and not command.strip():
        raise InputError("--exec: the command is empty, so nobody would be told")

    setup_logs()
    hidden = () if everything else ("heartbeat",) if since is None else ("heartbeat", "reading")
    mark = Bookmark(bookmark)
    notifier = Notifier(command, seconds_in(remind, "--remind"), mark) if command else None
    since = since if mark.place.seq is None else mark.place.seq
    news = News()

    def show(message: Message) -> None:
        if message["topic"] not in hidden and (as_json or everything or news.holds(message)):
            print(json.dumps(message) if as_json else _line(message), flush=True)

    with Subscription(address, since, journal=mark.place.journal, patience=patience) as messages:
        if notifier:
            notifier.follow(messages, show)
        for message in messages:
            show(message)
            mark.move_to(message)
            mark.save()


def _line(message: Message) -> str:
    return f"{local_time(message)} {printable(message['instrument'])}: {describe(message)}"
