"""A stream over air that is sampled all the time, but for gaps and valves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.detecting import DetectingWatch
from enose_daemon.stream.outputs import Output
from enose_daemon.stream.reference import baseline_error
from enose_daemon.stream.restoring import restored
from enose_daemon.stream.ring import WINDOW, Bins, mean_of
from enose_daemon.stream.tracking import TrackingWatch
from enose_daemon.stream.watch import WARM_UP
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import invalid
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block, Stage

REASONS = {Stage.REFERENCE: "reference air", Stage.PURGE: "purge"}
GAP = invalid("gap in the samples")
# After a longer gap the sensors may have been without power.
COLD_GAP_SECONDS = 60.0
REFERENCE_TIME_CONSTANTS = 4.0


class ContinuousStream:
    def __init__(
        self,
        settings: StreamSettings,
        channels: Sequence[str],
        removed: Bools,
        state: dict[str, Any] | None,
        quiet_interval: float,
    ) -> None:
        """`removed` marks the gases that reference air is free of."""
        self._settings, self._removed = settings, removed
        self._saved = saved = restored(state, tuple(channels), settings)
        self._watch: DetectingWatch | TrackingWatch
        if saved.tracking is not None:
            self._watch = TrackingWatch(settings, saved.tracking, quiet_interval)
        else:
            assert saved.detecting is not None
            self._watch = DetectingWatch(settings, saved.detecting, quiet_interval)

    @property
    def verified(self) -> bool:
        """Whether an operator or reference air has confirmed the baseline."""
        return self._watch.memory.verified

    @property
    def baseline(self) -> Floats | None:
        """What the channels would read in clean air now, in raw units."""
        baseline = self._watch.memory.baseline
        if baseline is None:
            return None
        return self._saved.conditioner.to_raw(baseline.level, self._settings)

    def push(self, block: Block) -> list[Output]:
        # NaN and infinity are ordinary values here: a failed read, and one off the scale.
        with np.errstate(all="ignore"):
            bins = self._saved.conditioner.push(block, self._settings)
            if bins is not None:
                self._take(bins)
        return self._outputs()

    def finish(self) -> list[Output]:
        """The samples have ended, and with them any open event."""
        if self._saved.pace.last is not None:
            self._watch.end_event(self._saved.pace.last)
        return self._outputs()

    def zero(self) -> None:
        """Take the present air as clean. An open event ends with the next samples."""
        memory = self._watch.memory
        if memory.waiting is not None or memory.baseline is None:
            raise InputError(f"cannot zero during {memory.waiting}; try again when it is over")
        with np.errstate(all="ignore"):
            level = mean_of(memory.ring.values[-2 * WINDOW :])
        watch, count = self._watch, memory.ring.count
        sound = watch.with_signal(count, 2 * WINDOW) & np.isfinite(level)
        if not watch.yardstick.is_blind:  # else no channel is left to vouch for the others' return
            sound &= memory.health.usable
        if watch.yardstick.blind(sound):
            raise InputError("cannot zero while too many channels give no signal")
        watch.outputs += memory.health.set(sound, None, memory.ring.time_of(count))
        memory.baseline = Baseline.at(np.where(sound, level, memory.baseline.level))
        memory.verified = True

    def save(self) -> dict[str, Any]:
        self._watch.memory.ring.trim()
        return self._saved.model_dump()

    def _outputs(self) -> list[Output]:
        outputs, self._watch.outputs = self._watch.outputs, []
        return outputs

    def _take(self, bins: Bins) -> None:
        saved, watch, last = self._saved, self._watch, self._saved.pace.last
        spacing, gaps = saved.pace.gaps(bins.times)
        switches = np.diff(bins.stages, prepend=saved.stage) != 0
        cuts = np.flatnonzero((gaps | switches)[1:]) + 1
        for first, stop in pairwise([0, *cuts.tolist(), len(bins.times)]):
            if gaps[first]:
                before = float(bins.times[first - 1]) if first else last
                assert before is not None
                self._bridge_gap(before, float(spacing[first]))
            if switches[first]:
                self._switch(int(bins.stages[first]), float(bins.times[first]))
            run = bins.rows(first, stop)
            if saved.stage == Stage.SAMPLE:
                watch.take(run)
            else:
                watch.memory.ring.extend(run)
                watch.say(run.times, invalid(REASONS[Stage(saved.stage)]))

    def _bridge_gap(self, before: float, seconds: float) -> None:
        if seconds < 0:
            self._watch.memory.clock_offset -= seconds
        else:
            self._watch.say(np.array([before + self._settings.step]), GAP)
        if not 0 < seconds < COLD_GAP_SECONDS:
            self._watch.interrupt(WARM_UP)

    def _switch(self, stage: int, time: float) -> None:
        saved = self._saved
        enough = REFERENCE_TIME_CONSTANTS * np.median(self._settings.time_constants)
        if saved.stage == Stage.REFERENCE and time - saved.stage_since >= enough:
            self._use_reference()
        self._watch.interrupt(REASONS[Stage(stage or saved.stage)])
        saved.stage, saved.stage_since = stage, time

    def _use_reference(self) -> None:
        memory = self._watch.memory
        if not self._removed.any() or memory.baseline is None or memory.ring.count < 2 * WINDOW:
            return
        level = mean_of(memory.ring.values[-2 * WINDOW :])
        response = memory.baseline.response(level, self._settings)
        error = baseline_error(response, self._removed, self._watch.yardstick)
        if error is not None:
            memory.baseline.shift(error, self._settings)
            memory.baseline, memory.verified = Baseline.at(memory.baseline.level), True
