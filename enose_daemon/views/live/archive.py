"""A copy of what a daemon has stored, which the page can show even while the daemon is down."""

import logging
import threading
import time
from collections import deque
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from enose_daemon.client import Address, request
from enose_daemon.service.storage.summary import Period
from enose_daemon.service.wording import describe, level_of
from enose_daemon.types.data import Floats
from enose_daemon.views.trends import Trends

STEPS = 240
MOST_ENTRIES = 500_000  # more than the default quota holds
_FRESH_SECONDS = 3.0


class Entry(NamedTuple):
    seq: int
    time: float
    text: str
    is_alert: bool
    urgent: bool


class Archive:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._journal: str | None = None
        self._entries: deque[Entry] = deque(maxlen=MOST_ENTRIES)
        self._trends = Trends()
        self._newest = self._fetched_at = time.time()  # on the daemon's clock, and on ours

    @property
    def revision(self) -> str:
        """It changes whenever the history does."""
        with self._lock:
            return f"{self._journal} {self._seq()}"

    def fetch(self, address: Address) -> bool:
        """Take a page of what is new, and return whether more waits. May raise InputError."""
        # The newest period is asked for again, since it may have grown.
        known = self._trends.ids[-1] if self._trends.ids else 0
        reply = request(address, "readings", 2.0, after=max(0, known - 1))
        periods = [Period(**fields) for fields in reply["periods"]]
        with self._lock:
            if reply["journal"] != self._journal or reply["seq"] < self._seq():
                self._journal, self._trends = reply["journal"], Trends()
                self._entries.clear()
                return True
            if known and not periods:  # a crash has cost the daemon periods that we hold
                self._trends = Trends()
                return True
            self._trends.extend(periods)
            if periods:
                self._newest = max(periods[-1].end, reply["time"] - _FRESH_SECONDS)
                self._fetched_at = time.time()
        has_more = bool(periods) and periods[-1].id > known
        return self._fetch_messages(address, reply["seq"]) or has_more

    def history(self, count: int, only_alerts: bool) -> dict[str, Any]:
        """The newest entries first, and whether there are earlier ones."""
        with self._lock:
            wanted = (x for x in reversed(self._entries) if x.is_alert or not only_alerts)
            entries = [entry._asdict() for entry in islice(wanted, count + 1)]
            trimmed = bool(self._entries) and self._entries[0].seq > 1
        return {"entries": entries[:count], "more": len(entries) > count, "trimmed": trimmed}

    def trends(
        self, units: dict[str, str | None], span: float, end: float | None
    ) -> dict[str, Any]:
        """Each named analyte over `span` seconds up to `end`, or with none up to now."""
        with self._lock:
            unheard = time.time() - self._fetched_at
            end = end or self._newest + (unheard if unheard > _FRESH_SECONDS else 0.0)
            found = {
                name: self._trends.of(name, unit, end - span, end, STEPS)
                for name, unit in units.items()
            }
        analytes = {
            name: {"least": _short(x.least), "most": _short(x.most), "unread": x.unread.tolist()}
            for name, x in found.items()
        }
        return {"start": end - span, "end": end, "analytes": analytes}

    def _seq(self) -> int:
        return self._entries[-1].seq if self._entries else 0

    def _fetch_messages(self, address: Address, newest: int) -> bool:
        if newest == self._seq():
            return False
        entries = [
            Entry(
                seq=message["seq"],
                time=message["time"],
                text=describe(message),
                is_alert=message["topic"].startswith("alert."),
                urgent=level_of(message) > logging.INFO,
            )
            for message in request(address, "since", 2.0, seq=self._seq())["messages"]
        ]
        with self._lock:
            self._entries += entries
        return bool(entries)


def _short(amounts: Floats) -> list[float | None]:
    return [None if np.isnan(amount) else float(f"{amount:.4g}") for amount in amounts]
