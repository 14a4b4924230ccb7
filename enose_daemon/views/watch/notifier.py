"""Hands alarms, and a daemon's silence, to the site's own command."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from enose_daemon.client import Address, Subscription, request
from enose_daemon.messages import Message
from enose_daemon.operating_system import OWN_PROCESS_GROUP, kill_process_group
from enose_daemon.service.logs import Trouble
from enose_daemon.service.wording import describe, local_time
from enose_daemon.types.errors import InputError
from enose_daemon.views.watch.bookmark import Bookmark
from enose_daemon.views.watch.calls import Calls
from enose_daemon.views.watch.delivery import DeliveryQueue

TIME_LIMIT = 30.0
TURN_SECONDS = 0.5  # receiving and delivering take turns, so that neither starves the other
REPORT_SECONDS = 10.0
DELAYED_SECONDS = 60.0
MOST_WAITING = 1000  # further alerts wait in the daemon's journal


class Notifier:
    def __init__(self, command: str, reminder_interval: float, bookmark: Bookmark) -> None:
        self._command, self._bookmark = command, bookmark
        self._calls = Calls(reminder_interval, bookmark.place.calls)
        self._queue = DeliveryQueue(self._run, bookmark.place.undelivered)
        self._trouble = Trouble("--exec")
        self._reported: tuple[str | None, float] = None, -REPORT_SECONDS
        own = bookmark.path.resolve() if bookmark.path else os.getpid()
        self._name = f"{socket.gethostname()}:{own}"[-200:]

    def follow(self, messages: Subscription, show: Callable[[Message], None]) -> NoReturn:
        """Deliver for ever. `show` is given every message that is received."""
        while True:
            if len(self._queue) < MOST_WAITING:
                self._take_in(messages, show)
            else:
                time.sleep(TURN_SECONDS)
            turn_ends = time.monotonic() + TURN_SECONDS
            while time.monotonic() < turn_ends and self._queue.attempt(time.time):
                self._bookmark.save()
            self._report(messages.address)

    def _take_in(self, messages: Subscription, show: Callable[[Message], None]) -> None:
        """What has arrived, up to a pause or to the first message that calls someone."""
        turn_ends = time.monotonic() + TURN_SECONDS
        while True:
            if message := messages.receive(0):
                show(message)
                self._bookmark.move_to(message)
            for due in (calls := self._calls.due(message, time.time())):
                self._queue.add(due)
            if not message or time.monotonic() > turn_ends or (calls and not messages.has_more):
                break
        self._bookmark.save()

    def _report(self, daemon: Address) -> None:
        """Tell the daemon how delivery goes, so that it can raise a fault if nobody is told."""
        failure, reported_at = self._reported
        if failure == self._queue.failure and time.monotonic() - reported_at < REPORT_SECONDS:
            return
        self._reported = self._queue.failure, time.monotonic()
        with suppress(InputError):  # the subscription notices a daemon that is away
            request(
                daemon,
                "notifier",
                timeout=1.0,
                name=self._name,
                failure=self._queue.failure,
                waiting=len(self._queue),
                permanent=self._bookmark.path is not None,
            )

    def _run(self, message: Message) -> str | None:
        line = json.dumps({**message, "summary": _summary(message)}) + "\n"
        if failure := run_command(self._command, line.encode()):
            self._trouble.failed(failure)
        else:
            self._trouble.recovered()
        return failure


def _summary(message: Message) -> str:
    text = describe(message)
    if (count := message.get("activations", 1)) > 1:
        text += f"; raised {count} times"
    if time.time() - message["time"] > DELAYED_SECONDS:
        text += f" (delayed from {local_time(message)})"
    return f"reminder: {text}" if message.get("reminder") else text


def run_command(command: str, stdin: bytes) -> str | None:
    """Why the command failed, if it did. Nothing of the message goes through the shell."""
    try:
        process = subprocess.Popen(
            command, shell=True, stdin=subprocess.PIPE, stdout=sys.stderr, **OWN_PROCESS_GROUP
        )
    except OSError as error:
        return f"the command could not be started: {error.strerror}"
    with process:
        try:
            process.communicate(stdin, TIME_LIMIT)
        except subprocess.TimeoutExpired:
            kill_process_group(process)
            return f"the command was stopped after {TIME_LIMIT:g} s"
    return f"the command exited with {process.returncode}" if process.returncode else None
