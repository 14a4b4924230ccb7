"""The stream of a device that cycles through reference air, sample and purge."""

import math
from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np

from enose_daemon.stream.outputs import ChannelChange, EventEnd, EventStart, Output, Reading
from enose_daemon.stream.sniff_pattern import exposure_span, sniff_pattern
from enose_daemon.stream.sniff_trace import Sniff
from enose_daemon.stream.sniffs import stage_runs
from enose_daemon.types.data import pack
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.reasons import ChannelFault, Reason
from enose_daemon.types.result import Result, invalid
from enose_daemon.types.sniff import SniffSettings
from enose_drivers.block import Block, Stage

PATIENCE = 3.0  # usual cycles that a reading holds for, and that one sniff may take
LONGEST_GAP = 0.5  # of the usual exposure

NO_SNIFF_YET = invalid(Reason.FIRST_SNIFF)
NOT_CYCLING = invalid("the device does not cycle through reference air, sample and purge")


class SniffStream:
    """Each cycle is one event, reported as it ends. Its reading holds until the next one's."""

    # Every sniff brings its own baseline, so there is no anchor to age.
    has_anchor = False
    verified = True
    baseline = None

    def __init__(
        self,
        settings: SniffSettings,
        state: dict[str, Any] | None = None,
        quiet_interval: float = math.inf,
    ) -> None:
        self._settings = settings
        self._quiet_interval = quiet_interval
        self._patience = PATIENCE * (settings.stabilise + settings.expose + settings.purge)
        self._longest_gap = LONGEST_GAP * settings.expose
        self._open = Sniff()
        self._subject: Pattern | Result = NO_SNIFF_YET
        self._masked: list[int] = []
        self._events = 0
        self._adrift = False  # in a sample whose start was missed or whose end is overdue
        self._now = self._said = -math.inf
        self._expiry = math.inf
        if state is not None:
            self._restore(state)

    @property
    def masked(self) -> list[ChannelFault | None]:
        channels = range(len(self._settings.knees))
        return [ChannelFault.DEAD_OR_STUCK if each in self._masked else None for each in channels]

    def push(self, block: Block) -> list[Output]:
        outputs: list[Output] = []
        for stage, run in stage_runs(block, self._longest_gap):
            while len(run):
                outputs += self._meet(stage, float(run.times[0]), block.stages is not None)
                due = min(self._said + self._quiet_interval, self._expiry, self._overdue())
                # A sniff's first sample goes alone, as it sets the time at which it is overdue.
                opening = stage == Stage.SAMPLE and not (self._open.exposed or self._adrift)
                count = 1 if opening else max(1, int(np.searchsorted(run.times, due)))
                if not self._adrift:
                    self._open.add(stage, run[:count])
                self._now, run = float(run.times[count - 1]), run[count:]
        return outputs

    def finish(self) -> list[Output]:
        return self._close(self._now) if self._open.exposed else []

    def note_absence(self, seconds: float) -> None:
        """A sniff with a hole in it is dropped, and the held reading is too old to stand."""
        if seconds > self._longest_gap and self._now > -math.inf:
            self._now = math.inf

    def zero(self) -> list[Output]:
        """There is nothing to do: the next sniff's reference air is its zero."""
        return []

    def least_bounds(self) -> dict[str, float]:
        return {}

    def zero_due_in(self, limits: Mapping[str, float]) -> None:
        """A zero is never due."""

    def save(self) -> dict[str, Any]:
        return {
            "kind": self._settings.kind,
            "events": self._events,
            "open": self._open.save(),
            "settings": crc32(pack(self._settings)),
            "subject": dict(self._subject),
            "masked": list(self._masked),
            "adrift": self._adrift,
            "times": [self._now, self._said, self._expiry],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        try:
            self._events, self._adrift = int(state["events"]), bool(state["adrift"])
            self._open = Sniff.restore(state["open"], len(self._settings.knees))
            self._masked = [int(channel) for channel in state["masked"]]
            self._now, self._said, self._expiry = map(float, state["times"])
            # A pattern means something else under another calibration's settings.
            if state["settings"] == crc32(pack(self._settings)):
                subject = state["subject"]
                self._subject = (Result if "status" in subject else Pattern)(**subject)
        except (LookupError, TypeError) as error:
            raise ValueError(f"not a saved sniff stream: {error!r}") from error

    def _overdue(self) -> float:
        sample = self._open.traces.get(Stage.SAMPLE)
        return sample.start + self._patience if sample else math.inf

    def _meet(self, stage: Stage, time: float, has_stages: bool) -> list[Output]:
        """All that falls due just before the sample at `time`."""
        outputs: list[Output] = []
        if not 0 <= time - self._now <= self._longest_gap:
            # A file with no stages may open with its sniff. Any other must be seen to begin.
            self._adrift = has_stages or self._now > -math.inf
            self._open = Sniff()
            outputs += self._say(time, NO_SNIFF_YET)
        elif self._open.is_ended_by(stage) or (stage == Stage.PURGE and time >= self._overdue()):
            outputs += self._close(time)
        elif time >= self._overdue():
            self._open, self._adrift = Sniff(), True
            outputs += self._say(time, NOT_CYCLING)
        elif time >= self._expiry:
            outputs += self._say(time, NOT_CYCLING)
        elif time >= self._said + self._quiet_interval:
            self._said = time
            outputs.append(Reading(time, self._subject))
        self._adrift &= stage == Stage.SAMPLE
        return outputs

    def _say(
        self, time: float, subject: Pattern | Result, event: int | None = None
    ) -> list[Output]:
        self._subject, self._said = subject, time
        self._expiry = math.inf if subject is NOT_CYCLING else time + self._patience
        return [Reading(time, subject, event)]

    def _close(self, time: float) -> list[Output]:
        sniff, self._open = self._open, Sniff()
        subject = sniff_pattern(sniff, self._settings)
        if isinstance(subject, Result):
            return self._say(time, subject)
        self._events += 1
        start, _ = exposure_span(sniff, staged=True)
        return [
            *self._channel_changes(time, subject),
            EventStart(self._events, start, time),
            *self._say(time, subject, self._events),
            EventEnd(self._events, start, time, time, subject),
        ]

    def _channel_changes(self, time: float, pattern: Pattern) -> list[Output]:
        before = set(self._masked)
        # The channels of an off-scale pattern are not at fault: the air is.
        if not pattern.off_scale:
            self._masked = np.flatnonzero(np.isnan(pattern.response)).tolist()
        return [
            ChannelChange(time, channel, None if channel in before else ChannelFault.DEAD_OR_STUCK)
            for channel in sorted(before.symmetric_difference(self._masked))
        ]
