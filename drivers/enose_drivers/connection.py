"""Keeps any driver connected: retries, back-off, the identity check, and reports of losses."""

import logging
import re
import time
from typing import Any, Self

import numpy as np

from enose_drivers.block import Block, Stage
from enose_drivers.contract import DeviceError, DeviceInfo, Driver, EndOfSamples
from enose_drivers.notices import BadFrames, Connected, Gap, Lost, Notice
from enose_drivers.timeline import Timeline, merged

FIRST_RETRY = 0.1
LONGEST_RETRY = 5.0
LONGEST_PAUSE = 0.2  # of one call to `poll`, while it waits to retry
REPORT_INTERVAL = 10.0  # a noisy line gets one summary in this time, and floods no log
STEADY_BLOCKS = 10  # a link that fails sooner keeps its back-off, so flapping floods no log
MOST_REASONS = 16  # that are reported in one outage
MISREAD_FRAMES = 3  # of noise or of numbers, which show wrong settings and not a warm-up
SHOWN_BYTES = 60
# A library may raise anything when its link drops, and some call `sys.exit`.
_FAILURES = (Exception, SystemExit)

log = logging.getLogger(__name__)


class Connection:
    """Call `poll` in a loop, from one thread. It tries for ever, whatever a driver raises.

    The first device that delivers a sample is the only one accepted afterwards.
    """

    def __init__(self, driver: Driver[Any]) -> None:
        self.driver = driver
        self.info: DeviceInfo | None = None
        self._opened: DeviceInfo | None = None
        self._blocks = 0  # since samples began, or resumed
        self._awaiting_first = False  # no sample has come since the link was opened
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

        A finite source raises EndOfSamples at its end. A file that cannot be understood raises
        its own error, since reading it again would not help.
        """
        try:
            if self._opened is None:
                self._open_when_due()
                return []
            block = self.driver.read()
            if block is not None and len(block):
                return self._deliver(block, self._opened)
            if reason := self._silence(self._opened):
                return self._report_loss(reason) if self.driver.is_talking else self._lose(reason)
        except (DeviceError, OSError) as error:
            return self._lose(str(error))
        except _FAILURES as error:
            if isinstance(error, EndOfSamples) or not self.driver.live:
                raise
            log.debug("the driver failed", exc_info=True)
            return self._lose(f"the driver failed: {type(error).__name__}: {error!s:.300}")
        return [*self._reports()] if self._blocks else []

    def set_stage(self, stage: Stage) -> bool:
        """Switch the valves, now and after each reconnection. False if they did not switch now."""
        self._stage = stage
        try:
            return self._opened is not None and self.driver.set_stage(stage)
        except _FAILURES:
            self.close()
            return False

    def close(self) -> None:
        self._opened, self._blocks = None, 0
        try:
            self.driver.close()
        except _FAILURES:
            log.debug("the driver failed to close", exc_info=True)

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
        self._opened, self._awaiting_first = info, True
        self._note_heard()

    def _deliver(self, block: Block, info: DeviceInfo) -> list[Block | Notice]:
        if self.driver.live:
            _check_shape(block, info)
        self._note_heard()
        self._awaiting_first = False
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

    def _silence(self, info: DeviceInfo) -> str | None:
        """Why the samples count as lost, once they are overdue."""
        driver, waited = self.driver, time.monotonic() - self._heard_at
        limit = max(driver.patience, 3 / info.rate if info.rate else 0)
        if not driver.live or waited < limit:
            return None
        frame, unreadable = driver.last_bad_frame, driver.bad_frames - self._bad_when_heard
        misread = unreadable >= MISREAD_FRAMES and not _is_prose(frame)
        starting = self._awaiting_first and not misread and driver.first_patience > limit
        if starting and waited < (limit := driver.first_patience):
            return None
        slow_start = ", or raise `first_timeout` if it takes longer to warm up" if starting else ""
        if unreadable:
            return (
                f"no sample for {limit:g} s, only unreadable data: {frame[:SHOWN_BYTES]!r}. "
                f"{driver.remedy_for(frame)}{slow_start}"
            )
        return f"no sample for {limit:g} s. Check the device's power and cable" + (
            slow_start or ", or raise `timeout` if it samples less often than that"
        )

    def _lose(self, reason: str) -> list[Block | Notice]:
        self.close()
        self._retry_at = time.monotonic() + self._retry_after
        self._retry_after = min(2 * self._retry_after, LONGEST_RETRY)
        return self._report_loss(reason)

    def _report_loss(self, reason: str) -> list[Block | Notice]:
        self._blocks = 0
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


def _is_prose(frame: bytes) -> bool:
    """Whether a board might print this as it warms up, unlike line noise or a row of numbers."""
    numbers, words = re.findall(rb"\d+\.?\d*", frame), re.findall(rb"[A-Za-z]{4,}", frame)
    return frame.isascii() and len(numbers) < 3 + 2 * len(words)


def _check_shape(block: Block, info: DeviceInfo) -> None:
    """Stop a driver's slip here, where it costs a reconnection and not the daemon."""
    columns = (block.times, block.stages, block.temperature, block.humidity)
    if block.values.shape != (len(block), len(info.channels)) or any(
        column is not None and column.shape != (len(block),) for column in columns
    ):
        raise ValueError(f"a block must have a row of {len(info.channels)} values for each time")
    if not np.isfinite(block.times).all():
        raise ValueError("a block's times must be finite")
