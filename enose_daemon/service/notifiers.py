"""What the daemon knows of the processes that pass its alarms on to people."""

import time
from typing import Any

from enose_daemon.types.errors import InputError

FAULT = "notifier"
MISSED_AFTER = 120.0  # seconds with no report; a command that hangs delays one by a minute
MOST_NOTIFIERS = 32


class Notifiers:
    """`reports` is each one's last report by name, which the journal keeps across restarts."""

    def __init__(self, reports: dict[str, dict[str, Any]]) -> None:
        self._reports = reports
        self._heard_at = dict.fromkeys(reports, time.monotonic())

    def hear(self, name: str, failure: str | None, waiting: int, permanent: bool) -> None:
        if name not in self._reports and len(self._reports) >= MOST_NOTIFIERS:
            raise InputError(f"a daemon follows at most {MOST_NOTIFIERS} notifiers")
        self._reports[name] = {"failure": failure, "waiting": waiting, "permanent": permanent}
        self._heard_at[name] = time.monotonic()

    def trouble(self) -> str | None:
        """The text of the fault, if any notifier fails or a permanent one has stopped."""
        for name in self._stopped():
            if not self._reports[name]["permanent"]:
                del self._reports[name]
        failures = [
            f"the notifier {each['name']} is failing: {each['failure']}"
            for each in self.status()
            if each["failure"]
        ]
        return "; ".join(failures) or None

    def forget_stopped(self) -> None:
        """An operator has acknowledged that they are gone."""
        for name in self._stopped():
            del self._reports[name]

    def status(self) -> list[dict[str, Any]]:
        stopped = self._stopped()
        return [
            {
                "name": name,
                "waiting": report["waiting"],
                "failure": "it has stopped" if name in stopped else report["failure"],
            }
            for name, report in self._reports.items()
        ]

    def _stopped(self) -> list[str]:
        now = time.monotonic()
        self._heard_at = {name: self._heard_at[name] for name in self._reports}
        return [name for name, heard_at in self._heard_at.items() if now - heard_at > MISSED_AFTER]
