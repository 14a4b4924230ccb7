"""One instrument, followed in threads and described for the page."""

import logging
import threading
from contextlib import suppress
from typing import Any

from enose_daemon.client import Address
from enose_daemon.service.wording import describe_alarm, describe_result, number
from enose_daemon.types.errors import InputError
from enose_daemon.views.cautions import cautions
from enose_daemon.views.live.archive import Archive
from enose_daemon.views.quantities import duration
from enose_daemon.views.snapshot import Snapshot, follow

FETCH_SECONDS = 1.0


class Instrument:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.archive = Archive()
        self._snapshot = Snapshot(str(address))
        self._closing = threading.Event()
        # Two threads, so that a long journal never delays an alarm.
        self._threads = [
            threading.Thread(target=job, daemon=True) for job in (self._follow, self._fetch)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join()

    def describe(self) -> dict[str, Any]:
        snapshot = self._snapshot.unless_stale()
        status = snapshot.status
        return {
            "name": snapshot.name,
            "state": snapshot.state,
            "status": snapshot.reading.status,
            "headline": describe_result(snapshot.reading.fields()),
            "cautions": self._misnamed(snapshot) + cautions(status),
            "upkeep": snapshot.upkeep(),
            "alarms": [_alarm(alarm, snapshot.now) for alarm in status.get("alarms", ())],
            "analytes": [vars(row) for row in snapshot.rows()],
            "channels": [
                {"name": name, "fault": status["masked"].get(name)}
                for name in status.get("channels", ())
            ],
            "revision": self.archive.revision,
        }

    def trends(self, span: float, end: float | None) -> dict[str, Any]:
        analytes = self._snapshot.status.get("analytes", ())
        return self.archive.trends({x["name"]: x.get("unit") for x in analytes}, span, end)

    def _misnamed(self, snapshot: Snapshot) -> list[str]:
        if (expected := self.address.name) in (None, snapshot.name):
            return []
        return [
            f"The config is for {expected}, but the daemon at its endpoints is {snapshot.name}."
        ]

    def _follow(self) -> None:
        try:
            for snapshot in follow(self.address):
                self._snapshot = snapshot
                if self._closing.is_set():
                    return
        except InputError as error:
            logging.getLogger("enose").error("%s", error)
        finally:  # however this thread ends, its last snapshot must not stand as the present
            self._snapshot = self._snapshot.silenced()

    def _fetch(self) -> None:
        has_more = True
        while not self._closing.wait(0 if has_more else FETCH_SECONDS):
            has_more = False
            with suppress(InputError):  # the snapshot shows a daemon that is away
                self.address = self.address.located(FETCH_SECONDS)
                has_more = self.archive.fetch(self.address)


def _alarm(alarm: dict[str, Any], now: float) -> dict[str, Any]:
    return {
        **{key: alarm[key] for key in ("id", "state", "severity", "present", "raised_at")},
        "cause": alarm["text"],
        "amount": f"{number(alarm['value'])} {alarm['unit']}" if "value" in alarm else None,
        "text": describe_alarm(alarm),
        "age": duration(now - alarm["raised_at"]),
    }
