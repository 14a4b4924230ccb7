"""Hands each alarm change, and a daemon's silence, to the site's own command."""

import json
import os
import signal
import subprocess
import sys
import time

from enose_daemon.messages import Message, envelope
from enose_daemon.service.logs import Trouble, log
from enose_daemon.service.wording import describe

TOPICS = ("alert.", "silence", "contact", "gap")
TIME_LIMIT = 30.0
PAUSES = (0.0, 1.0, 3.0)  # before each try


class Notifier:
    """One that is not `resuming` first hands over the alarms that were active before it began."""

    def __init__(self, command: str, resuming: bool) -> None:
        self._command = command
        self._told: set[str] | None = None if resuming else set()
        self._trouble = Trouble("--exec")

    def take(self, message: Message) -> None:
        if message["topic"].startswith(TOPICS):
            self._hand_over(message)
            if self._told is not None and "id" in message:
                self._told.add(message["id"])
        elif message["topic"] == "heartbeat" and self._told is not None:
            sender = message["instrument"], message["time"]
            for alarm in message["alarms"]:
                if alarm["state"] == "active" and alarm["id"] not in self._told:
                    fields = {**alarm, "seq": None}
                    self._hand_over(envelope(f"alert.{alarm['kind']}", *sender, fields))
            self._told = None

    def _hand_over(self, message: Message) -> None:
        summary = describe(message)
        line = json.dumps({**message, "summary": summary}).encode() + b"\n"
        for pause in PAUSES:
            time.sleep(pause)
            if (failure := self._run(line)) is None:
                self._trouble.recovered()
                return
            self._trouble.failed(failure)
        log.error("--exec: nobody was told: %s", summary)

    def _run(self, line: bytes) -> str | None:
        """Why the command failed, if it did. Nothing of the message goes through the shell."""
        with subprocess.Popen(
            self._command,
            shell=True,
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            start_new_session=True,
        ) as process:
            try:
                process.communicate(line, TIME_LIMIT)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return f"the command was stopped after {TIME_LIMIT:g} s"
        return f"the command exited with {process.returncode}" if process.returncode else None
