"""The daemon's log on stderr: for a terminal, for journald, or as JSON."""

import json
import logging
import math
import os
import sys

from enose_daemon.messages import Message
from enose_daemon.service.wording import News, describe, level_of, printable

log = logging.getLogger("enose")

_PRIORITIES = {"DEBUG": 7, "INFO": 6, "WARNING": 4, "ERROR": 3, "CRITICAL": 2}
_MOST_CAUSES = 5
_news = News()


class _Lines(logging.Formatter):
    def __init__(self, json_lines: bool, journald: bool) -> None:
        super().__init__()
        self._json_lines, self._journald = json_lines, journald

    def format(self, record: logging.LogRecord) -> str:
        lines = [printable(record.getMessage())]
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        if self._json_lines:
            own = {"level": record.levelname.lower(), "message": "\n".join(lines)}
            lines = [json.dumps({"time": record.created, **getattr(record, "fields", {}), **own})]
        elif not self._journald:
            when = self.formatTime(record, "%Y-%m-%d %H:%M:%S")
            lines[0] = f"{when} {record.levelname:<8} {lines[0]}"
        priority = f"<{_PRIORITIES.get(record.levelname, 6)}>" if self._journald else ""
        return "\n".join(priority + line for line in lines)


def setup_logs(level: str = "info", json_lines: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(json_lines, _stderr_is_journald()))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)


def _stderr_is_journald() -> bool:
    """The variable alone is no proof: a terminal that systemd started inherits it."""
    if not (stream := os.environ.get("JOURNAL_STREAM")):
        return False
    stderr = os.fstat(sys.stderr.fileno())
    return stream == f"{stderr.st_dev}:{stderr.st_ino}"


def log_message(message: Message) -> None:
    """Give it every published message. The readings within an event are for debugging."""
    in_event = message["topic"] == "reading" and message.get("event_id") is not None
    level = logging.DEBUG if in_event else level_of(message)
    if log.isEnabledFor(level) and _news.holds(message):
        log.log(level, describe(message), extra={"fields": message})


class Trouble:
    """Something that may fail over and over: logged once, then by count, then its recovery."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._count = 0
        self._causes: set[str] = set()

    def failed(self, text: str) -> None:
        self._count += 1
        if text not in self._causes and len(self._causes) < _MOST_CAUSES:
            self._causes.add(text)
            log.error("%s: %s", self._name, text)
        elif math.log10(self._count).is_integer():
            log.warning("%s: failed %d times in a row: %s", self._name, self._count, text)

    def recovered(self) -> None:
        if self._count:
            failures = "1 failure" if self._count == 1 else f"{self._count} failures"
            log.info("%s: recovered after %s", self._name, failures)
        self._count = 0
        self._causes.clear()
