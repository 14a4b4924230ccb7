"""Keeps any driver connected: retries, back-off, the identity check, and reports of losses."""

import re
import time
from typing import Any, Self

from enose_drivers.block import Block, Stage
from enose_drivers.contract import DeviceError, DeviceInfo, Driver
from enose_drivers.notices import BadFrames, Connected, Gap, Lost, Notice
from enose_drivers.timeline import Timeline, merged

FIRST_RETRY = 0.1
LONGEST_RETRY = 5.0
LONGEST_PAUSE = 0.2  # of one call to `poll`, while it waits to retry
REPORT_INTERVAL = 10.0  # a noisy line gets one summary in this time, and floods no log
STEADY_BLOCKS = 10  # a link that fails sooner keeps its back-off, so flapping floods no log
MOST_REASONS = 16  # that are reported in one outage
SHOWN_BYTES = 60


class Connection:
    """Call `poll` in a loop, from one thread. It tries for ever, and never raises DeviceError.

    The first device that delivers a sample is the only one accepted afterwards.
    """

    def __init__(self, driver: Driver[Any]) -> None:
        self.driver = driver
        self.info: DeviceInfo | None = None
        self._opened: DeviceInfo | None = None
        self._blocks = 0  # since the link was opened
        self._timeline = Timeline(None)
        self._stage: Stage | None = None
        self._heard_at = self._retry_at = self._report_at = 0.0
        self._retry_after = FIRST_RETRY
        self._reasons: set[str] = set()
        self._gap: Gap | None = None
        self._bad_reported = self._bad_when_heard = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def poll(self) -> list[Block | Notice]:
        """What came within a fraction of a second. Opening a mute device takes a few seconds.

        A finite source raises EndOfSamples at its end.
        """
        try:
            if self._opened is None:
                self._open_when_due()
                return []
            block = self.driver.read()
            if block is not None and len(block):
                return self._deliver(block, self._opened)
            self._check_silence(self._opened)
        except (DeviceError, OSError) as error:
            return self._lose(str(error))
        return [*self._reports()] if self._blocks else []

    def set_stage(self, stage: Stage) -> bool:
        """Switch the valves, now and after each reconnection. False if they did not switch now."""
        self._stage = stage
        try:
            return self._opened is not None and self.driver.set_stage(stage)
        except (DeviceError, OSError):
            self.close()
            return False

    def close(self) -> None:
        self._opened, self._blocks = None, 0
        self.driver.close()

    def _open_when_due(self) -> None:
        wait = self._retry_at - time.monotonic()
        if wait > 0:
            time.sleep(min(wait, LONGEST_PAUSE))
            return
        info = self.driver.open()
        if self.info and info != self.info:
            raise DeviceError(
                f"another device answered: {info.identity} with {len(info.channels)} channels, "
                f"in place of {self.info.identity} with {len(self.info.channels)}. "
                "Connect the first one again, or restart to accept this one"
            )
        if self._stage is not None:
            self.driver.set_stage(self._stage)
        self._opened = info
        self._note_heard()

    def _deliver(self, block: Block, info: DeviceInfo) -> list[Block | Notice]:
        self._note_heard()
        self._blocks += 1
        reopened = self._blocks == 1
        if self._blocks == STEADY_BLOCKS:
            self._retry_after = FIRST_RETRY
        if self.info is None:
            self.info, self._timeline = info, Timeline(info.rate)
        if reopened:
            self._report_at = 0.0
            self._reasons.clear()
            self._bad_reported = self.driver.bad_frames  # a board's banner is no fault
        if self.driver.live:
            block, gap = self._timeline.place(block, self._heard_at, reopened)
            self._gap = merged(self._gap, gap) if gap else self._gap
        return [*([Connected(info)] if reopened else []), *self._reports(), block]

    def _note_heard(self) -> None:
        self._heard_at, self._bad_when_heard = time.monotonic(), self.driver.bad_frames

    def _check_silence(self, info: DeviceInfo) -> None:
        limit = max(self.driver.patience, 3 / info.rate if info.rate else 0)
        if not self.driver.live or time.monotonic() - self._heard_at < limit:
            return
        if self.driver.bad_frames > self._bad_when_heard:
            frame = self.driver.last_bad_frame
            raise DeviceError(
                f"no sample for {limit:g} s, only unreadable data: {frame[:SHOWN_BYTES]!r}. "
                + self.driver.remedy_for(frame)
            )
        raise DeviceError(
            f"no sample for {limit:g} s. Check the device's power and cable, "
            "or raise `timeout` if it samples less often than that"
        )

    def _lose(self, reason: str) -> list[Block | Notice]:
        self.close()
        self._retry_at = time.monotonic() + self._retry_after
        self._retry_after = min(2 * self._retry_after, LONGEST_RETRY)
        cause = re.split(" b['\"]", reason)[0]  # quoted bytes differ each time
        if cause in self._reasons or len(self._reasons) >= MOST_REASONS:
            return []
        self._reasons.add(cause)
        return [Lost(reason)]

    def _reports(self) -> list[Notice]:
        bad = self.driver.bad_frames - self._bad_reported
        if not (self._gap or bad) or time.monotonic() < self._report_at:
            return []
        example = self.driver.last_bad_frame[:SHOWN_BYTES]
        reports: list[Notice] = [BadFrames(bad, example)] if bad else []
        reports += [self._gap] if self._gap else []
        self._gap, self._bad_reported = None, self.driver.bad_frames
        self._report_at = time.monotonic() + REPORT_INTERVAL
        return reports
