"""One instrument, followed in a thread and described for the page."""

import logging
import threading
import time
from typing import Any

from enose_daemon.alarms.duration import rough_duration
from enose_daemon.client import Address
from enose_daemon.service.wording import describe, describe_alarm, describe_result, level_of
from enose_daemon.types.errors import InputError
from enose_daemon.views.cautions import cautions
from enose_daemon.views.live.trend import Trend
from enose_daemon.views.picture import Picture, Row, follow

SPANS = (300, 3600, 8 * 3600)


class Instrument:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._picture = Picture(str(address))
        self._trends = {span: Trend(span) for span in SPANS}
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def describe(self, span: int) -> dict[str, Any]:
        with self._lock:
            picture, trend = self._picture, self._trends[span]
            status = picture.status
            return {
                "name": picture.name,
                "state": picture.state,
                "status": picture.reading.status,
                "headline": describe_result(picture.reading.fields()),
                "cautions": cautions(status),
                "alarms": [
                    {**alarm, "text": describe_alarm(alarm), "age": rough_duration(alarm["age"])}
                    for alarm in status.get("alarms", ())
                ],
                "analytes": [{**vars(row), "trend": trend.of(row.name)} for row in picture.rows()],
                "channels": [
                    {"name": name, "fault": status["masked"].get(name)}
                    for name in status.get("channels", ())
                ],
                "recent": [
                    {
                        "time": message["time"],
                        "text": describe(message),
                        "urgent": level_of(message) > logging.INFO,
                    }
                    for message in reversed(picture.recent)
                ],
            }

    def _follow(self) -> None:
        try:
            for picture in follow(self.address):
                if self._closing.is_set():
                    return
                self._show(picture)
        except InputError as error:
            logging.getLogger("enose").error("%s", error)
        finally:  # however this thread ends, its last picture must not stand as the present
            self._show(self._picture.silenced())

    def _show(self, picture: Picture) -> None:
        amounts = {row.name: _height(row) for row in picture.rows()}
        with self._lock:
            self._picture = picture
            for trend in self._trends.values():
                trend.add(time.monotonic(), amounts)


def _height(row: Row) -> float | None:
    """An analyte that is named and not measured is drawn as present or absent."""
    if row.amount is None:
        return 1.0 if row.found else None
    return float(f"{row.amount:.4g}")
