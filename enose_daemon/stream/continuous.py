"""The stream over air that is sampled all the time, but for gaps and valves.

It is in one of three situations. It *settles* after power-on, a gap or a valve. It *scans* clean
air for a sudden change, and reviews it against older references for a slow one. Or it *follows* an
event, and makes patterns of it. The kinds of model differ only in their `Features`.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.bounds import REVIEW_SECONDS, Bounding
from enose_daemon.stream.climate import LEAST_CHANGE
from enose_daemon.stream.continuous_state import Phase, restored
from enose_daemon.stream.event import Event, Features, Transient, Window
from enose_daemon.stream.first_air import FirstAir, Start, Verdict, is_nearer
from enose_daemon.stream.health import JUMP_SIGMAS
from enose_daemon.stream.level import Level, scale_of
from enose_daemon.stream.noise import SIGNIFICANT, NoiseModel, bounded
from enose_daemon.stream.outputs import (
    EventEnd,
    EventStart,
    Output,
    Reading,
    UnexplainedStart,
)
from enose_daemon.stream.references import Comparison, References, compare
from enose_daemon.stream.ring import HOP, KEPT, WINDOW, Bins, Ring, mean_of
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.settling import WARM_UP_SECONDS, Remaining, Settling
from enose_daemon.stream.steady import SteadyFeatures
from enose_daemon.stream.tracking import TrackingFeatures
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.reasons import ChannelFault, Reason
from enose_daemon.types.result import CLEAN_AIR, Result, invalid
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block, Stage

VALVE_REASONS = {Stage.REFERENCE: Reason.REFERENCE_AIR, Stage.PURGE: Reason.PURGE}
NO_READING = {reason: invalid(reason) for reason in Reason}
# After a longer gap, the bins before it say nothing of those after.
LONG_GAP_SECONDS = 60.0
# Warm-up goes on while it could hide more than this share of a gas's range.
SETTLED_SHARE = 0.1
# Kelvins and per cent of humidity, since the baseline: more than a day's swing gives in minutes.
FAST_WEATHER = np.array([2.0, 5.0])
# An event ends below this share of the threshold that would open one.
HYSTERESIS = 0.6
# The noise changes over days, so it is measured in one hop of so many.
HOPS_BETWEEN_NOISE = 32
# Warm-up shows a channel's noise to about a quarter, and a table's model knows no better.
FIRST_NOISE_MARGIN = 1.5


class ContinuousStream:
    has_anchor = True

    def __init__(
        self,
        settings: StreamSettings,
        channels: Sequence[str],
        analytes: Sequence[Analyte],
        removed: Bools,
        first_air: FirstAir,
        state: dict[str, Any] | None,
        quiet_interval: float,
    ) -> None:
        """`removed` marks the analytes that reference air is free of."""
        self._settings, self._first_air, self._quiet_interval = settings, first_air, quiet_interval
        self._state = restored(state, tuple(channels), settings)
        self._outputs: list[Output] = []
        self._sensors = sensors = Sensors(settings, self._state.sensors, self._outputs)
        self._bounding = Bounding(sensors, analytes, removed)
        self._features: Features = SteadyFeatures(sensors)
        if settings.tracking:
            self._features = TrackingFeatures(sensors, settings.tracking)
        # A state may be older than its model, whose clean air is then the better anchor.
        self._offers_anchor = state is not None and first_air.start is Start.LIVE

    @property
    def verified(self) -> bool:
        """Whether there is verified air to judge every analyte against."""
        references = self._state.references
        return references.verified or bool(references.filtered and self._bounding.removed.all())

    @property
    def masked(self) -> list[ChannelFault | None]:
        """Each channel's fault."""
        return self._sensors.health.faults

    @property
    def baseline(self) -> Floats | None:
        """What the channels would read in clean air now, in raw units."""
        if (baseline := self._state.baseline) is None:
            return None
        return self._sensors.expected(baseline.level, self._state.conditioner.climate)

    def push(self, block: Block) -> list[Output]:
        # NaN and infinity are ordinary values here: a failed read, and one off the scale.
        with np.errstate(all="ignore"):
            if (bins := self._state.conditioner.push(block, self._settings)) is not None:
                self._take(bins)
        return self._take_outputs()

    def finish(self) -> list[Output]:
        """The samples have ended, and with them any open event."""
        self._end_event(self._state.sensors.clock.last or 0.0)
        return self._take_outputs()

    def note_absence(self, seconds: float) -> None:
        """So many real seconds lie before the next sample, whatever the device's clock says."""
        self._state.sensors.clock.absence = seconds
        self._state.announcer.forget()

    def zero(self) -> list[Output]:
        """Take the present air as verified clean, and end an open event. May raise InputError."""
        state, sensors, count = self._state, self._sensors, self._sensors.ring.count
        if state.phase is Phase.SETTLING or state.baseline is None:
            raise InputError(f"cannot zero during {state.pause}; try again when it is over")
        with np.errstate(all="ignore"):
            level = sensors.level(count, 2 * WINDOW)
            sound = sensors.with_signal(count, 2 * WINDOW) & np.isfinite(level.values)
            if not sensors.noise.is_blind:  # else no channel is left to vouch for the others
                sound &= sensors.health.usable
            if sensors.noise.blind(sound):
                raise InputError("cannot zero while too many channels give no signal")
            sensors.mask(sound, None, count)
            before = sensors.expected(state.baseline.level, level.climate)
            level = level.model_copy(update={"values": np.where(sound, level.values, before)})
            self._end_event(sensors.ring.time_of(count))
            state.baseline = Baseline(level=level, trend=state.baseline.trend, clean_from=count)
            self._set_anchor(level, verified=True)
            state.bounds = None
            self._update_bounds(level, None)
        return self._take_outputs()

    def least_bounds(self) -> dict[str, float]:
        """What `below` would be straight after a zero."""
        values = np.ones(len(self._settings.noise))
        level = Level(values=values, climate=np.full(2, np.nan), clock=0.0)
        references = References(anchor=level, verified=True)
        return self._bounding.bounds(references, level).below

    def zero_due_in(self, limits: Mapping[str, float]) -> float | None:
        """The seconds until age takes `below` to one of these limits, or None if not known."""
        level = self._state.reviewed
        if level is None or not self.verified:
            return None
        with np.errstate(all="ignore"):
            seconds = self._bounding.seconds_until(self._state.references, level, limits)
        return seconds and max(seconds - (self._state.sensors.clock.now - level.clock), 0.0)

    def save(self) -> dict[str, Any]:
        self._sensors.ring.trim()
        return self._state.model_dump()

    # The bins, cut at gaps, valves and hops.

    def _take(self, bins: Bins) -> None:
        state, clock = self._state, self._state.sensors.clock
        last = clock.last
        spacing, elapsed, gaps = clock.find_gaps(bins.times)
        switches = np.diff(bins.stages, prepend=state.stage) != 0
        cuts = np.flatnonzero((gaps | switches)[1:]) + 1
        for first, stop in pairwise([0, *cuts.tolist(), len(bins.times)]):
            if gaps[first]:
                before = float(bins.times[first - 1]) if first else last or 0.0
                self._bridge_gap(before, float(spacing[first]), float(elapsed[first]))
            if switches[first]:
                self._switch_valve(int(bins.stages[first]), float(bins.times[first]))
            run = bins.rows(first, stop)
            if state.stage == Stage.SAMPLE:
                self._watch(run)
            else:
                self._sensors.ring.extend(run)
                self._emit_result(run.times, NO_READING[VALVE_REASONS[Stage(state.stage)]])

    def _bridge_gap(self, before: float, spacing: float, elapsed: float) -> None:
        if spacing > 0:
            time = before + min(self._settings.step, spacing / 2)
            self._emit_result(np.array([time]), NO_READING[Reason.GAP])
        self._state.sensors.clock.offset += elapsed - spacing
        self._state.resumed_at = self._sensors.ring.count
        if elapsed != spacing or elapsed >= LONG_GAP_SECONDS:
            self._interrupt(Reason.WARM_UP)

    def _switch_valve(self, stage: int, time: float) -> None:
        state, sensors, count = self._state, self._sensors, self._sensors.ring.count
        has_flushed = time - state.stage_since >= sensors.settling_seconds and count >= 4 * WINDOW
        if state.stage == Stage.REFERENCE and has_flushed and self._bounding.removed.any():
            before, level = (sensors.level(count - ago, 2 * WINDOW) for ago in (2 * WINDOW, 0))
            is_moving = sensors.noise.is_significant(sensors.response(before, level))
            if not (is_moving or sensors.blind(count, 1)[0]):
                state.references.filtered = level
        self._interrupt(VALVE_REASONS[Stage(stage or state.stage)])
        state.stage, state.stage_since = stage, time

    def _interrupt(self, reason: Reason) -> None:
        """The next bins do not follow on from the last."""
        state = self._state
        state.sensors.ring, state.resumed_at = Ring.empty(len(self._settings.noise)), 0
        state.sensors.climate.mark = None
        is_cold = state.phase is Phase.SETTLING and state.pause is Reason.WARM_UP
        # A valve that switches during a warm-up does not end the warm-up.
        if reason is Reason.WARM_UP or not self._is_warming_up():
            state.settling = None
        state.phase, state.pause = Phase.SETTLING, Reason.WARM_UP if is_cold else reason

    def _watch(self, bins: Bins) -> None:
        state, ring, first = self._state, self._sensors.ring, 0
        while first < len(bins.times):
            done = ring.count
            stop = first + HOP - done % HOP
            ring.extend(bins.rows(first, stop))
            while done < ring.count:
                if state.phase is Phase.SETTLING:
                    done = self._settle(done)
                elif state.event is None:
                    done = self._scan(done)
                else:
                    done = self._follow(done, state.event)
            if done % HOP == 0 and state.phase is Phase.WATCHING:
                self._end_hop(done)
            first = stop

    # Settling. Each of `_settle`, `_scan` and `_follow` works on the bins after number `done`,
    # and returns how far it got.

    def _settle(self, done: int) -> int:
        state, sensors, ring = self._state, self._sensors, self._sensors.ring
        check = max(done + WINDOW - done % WINDOW, state.resumed_at + 2 * WINDOW)
        count = min(check, ring.count)
        self._emit_result(ring.times[ring.upto(count, count - done)], NO_READING[state.pause])
        if count < check:
            return count
        # A first baseline that lacks most channels could never be made whole.
        if state.baseline is None and sensors.noise.blind(sensors.with_signal(count, 2 * WINDOW)):
            state.pause, state.settling, state.resumed_at = Reason.NO_SIGNAL, None, count
            return count
        if state.pause is Reason.NO_SIGNAL:
            state.pause, state.resumed_at = Reason.WARM_UP, count
            return count
        level = sensors.level(count, WINDOW)
        settling = self._note_settling(count, level)
        is_slow = count >= state.resumed_at + 4 * WINDOW and settling.is_slow(sensors, level)
        remaining = settling.remaining(sensors, level)
        if state.baseline is None:
            self._meet_first_air(count, settling, level, remaining, is_slow)
        else:
            self._resume(count, state.baseline, level, remaining, is_slow)
        return count

    def _note_settling(self, count: int, level: Level) -> Settling:
        state, sensors = self._state, self._sensors
        if state.settling is None:
            # The very first bin is left out, since despiking may have held it at the old level.
            start = sensors.level(count - 2 * WINDOW + 1 + WINDOW // 2, WINDOW // 2)
            is_cold = state.pause is Reason.WARM_UP
            state.settling = Settling(
                since=sensors.clock_at(count - 2 * WINDOW + 1),
                time_constant=WARM_UP_SECONDS if is_cold else sensors.settling_seconds,
                start=start,
                marks=(sensors.level(count - WINDOW, WINDOW - 1),),
            )
        settling = state.settling
        settling.seen_moving |= sensors.noise.is_significant(
            sensors.response(settling.start, level)
        )
        change = sensors.response(settling.marks[-1], level)
        if sensors.noise.is_significant(change) and not sensors.noise.is_toward_gas(change):
            settling.start = level
        settling.note(level)
        return settling

    def _meet_first_air(
        self,
        count: int,
        settling: Settling,
        level: Level,
        remaining: Remaining | None,
        is_slow: bool,
    ) -> None:
        sensors, first_air = self._sensors, self._first_air
        if not self._settings.measured and count >= self._state.resumed_at + 4 * WINDOW:
            sensors.learn_noise(count, 4 * WINDOW, FIRST_NOISE_MARGIN)
        elif not self._settings.measured:
            return
        calibrated = self._calibrated(level, count)
        seen = self._compare([calibrated], level, None, count) if calibrated else None
        if verdict := first_air.find_gas(sensors, calibrated, settling.start, level, remaining):
            self._begin(count, verdict)
            self._open_event(count, self._baseline.level, is_sudden=False)
            return
        is_declared = first_air.start is Start.DECLARED_CLEAN
        if is_slow and not (seen and not is_declared and seen.fits_gases(0) and _is_far(seen)):
            level = sensors.level(count, 2 * WINDOW)
            self._begin(count, first_air.judge(sensors, calibrated, level, remaining))
            if self._settings.measured:
                sensors.learn_noise(count, 4 * WINDOW)
            self._start_scanning(count)

    def _begin(self, count: int, verdict: Verdict) -> None:
        state, baseline, anchor = self._state, verdict.baseline, verdict.anchor
        # What a failed channel reads now is no baseline to take it back against.
        usable, bench = self._sensors.health.usable, self._settings.clean_air
        values = np.where(usable, baseline.values, bench.level if bench else np.nan)
        is_own = anchor is baseline
        baseline = baseline.model_copy(update={"values": values})
        known = np.isfinite(values) & (scale_of(values, self._settings.response) > 0)
        self._sensors.mask(~known, ChannelFault.DEAD, count)
        state.baseline = Baseline(level=baseline, trend=np.zeros(len(values)))
        filtered = state.references.filtered
        self._set_anchor(baseline if is_own else anchor, verdict.verified)
        state.references.filtered = filtered
        state.references.provisional &= is_own
        if not verdict.explained:
            time = self._sensors.ring.time_of(count)
            self._outputs.append(UnexplainedStart(time, taken_as_clean=verdict.verified))

    def _resume(
        self,
        count: int,
        baseline: Baseline,
        level: Level,
        remaining: Remaining | None,
        is_slow: bool,
    ) -> None:
        """Decide whether what changed while the stream could not see is gas."""
        state, references = self._state, self._state.references
        self._complete_climate(level)
        levels = [*references.levels(), baseline.level]
        seen = self._compare(levels, level, remaining, count)
        found = references.find_gas(seen)
        # A sudden change that no calibrated gas resembles shows only against the baseline.
        if found is None and seen.any_gas[-1] > (HYSTERESIS if state.event else 1):
            found = len(levels) - 1
        if found is not None and state.event is None:
            self._open_event(count, levels[found], is_sudden=False)
        elif found is not None and state.event is not None:
            state.phase, state.next_reading = Phase.WATCHING, count + 1
            state.event.transient.onset = None
        elif is_slow and not _is_far(compare(self._sensors, [baseline.level], level)):
            self._end_event(self._sensors.ring.time_of(count))
            self._start_scanning(count, level.clock - baseline.level.clock)

    # Clean air.

    def _start_scanning(self, count: int, unseen_seconds: float = 0.0) -> None:
        state, sensors, baseline = self._state, self._sensors, self._baseline
        length = self._features.clean_bins
        level, before = (sensors.level(max(count - ago, 1), length) for ago in (0, length))
        state.phase, baseline.clean_from = Phase.WATCHING, count - length
        if not sensors.blind(count, 1)[0]:
            baseline.move_toward(sensors, self._features, level, unseen_seconds)
        # A warm-up or a tail may go on for a while as it has over the last bins.
        baseline.trend = 2 * bounded(sensors.response(before, level))
        self._review(count, level)

    def _scan(self, done: int) -> int:
        """Look for gas in the new bins, and stop at the first that shows any."""
        state, sensors, ring, baseline = (
            self._state,
            self._sensors,
            self._sensors.ring,
            self._baseline,
        )
        new = ring.count - done
        detected = np.flatnonzero(self._features.detect(baseline.level, ring.count, new))
        count, reference = self._first_confirmed((done + 1 + detected).tolist())
        self._emit_quiet(done, count - (reference is not None))
        if reference is None:
            if count % WINDOW == 0 and count - done - 1 in detected:
                level = sensors.level(count, WINDOW)
                if self._is_weather_fast(level):
                    self._update_bounds(level, self._remaining(count, level))
            return count
        responses = sensors.responses(baseline.level, count, WINDOW)
        mean = bounded(responses).mean(axis=0)
        is_lone = sensors.noise.outliers(mean, SIGNIFICANT) is not None
        if is_lone and self._features.detects_any_change:
            sensors.screen(responses, count)
            sensors.mask(sensors.noise.outliers(mean, JUMP_SIGMAS), ChannelFault.WILD, count)
            self._emit_quiet(count - 1, count)
        elif state.resumed_at and count <= state.resumed_at + WINDOW:
            # Even a short gap may have been a power cut.
            state.phase, state.pause, state.settling = Phase.SETTLING, Reason.WARM_UP, None
            return count - 1
        else:
            self._open_event(count, reference, is_sudden=True)
        return count

    def _first_confirmed(self, counts: list[int]) -> tuple[int, Level | None]:
        """The first of these bins that is in gas, and the clean air before it.

        With none in gas it is the last bin, or an earlier one at which to widen the bounds.
        """
        features, baseline = self._features, self._baseline
        for count in counts:
            reference = features.confirm(baseline.level, baseline.trend, count)
            if reference and not (features.detects_any_change and self._is_returning(count)):
                return count, reference
            if count % WINDOW == 0 and self._is_weather_fast(self._sensors.level(count, WINDOW)):
                return count, None
        return self._sensors.ring.count, None

    def _is_returning(self, count: int) -> bool:
        """Whether the air is getting cleaner than the baseline, and more like the anchor."""
        sensors, anchor, baseline = self._sensors, self._state.references.anchor, self._baseline
        level = sensors.level(count, WINDOW)
        is_cleaner = not sensors.noise.is_toward_gas(sensors.response(baseline.level, level))
        return bool(is_cleaner and anchor and is_nearer(sensors, anchor, baseline.level, level))

    def _emit_quiet(self, done: int, count: int) -> None:
        if count <= done:
            return
        ring = self._sensors.ring
        times = ring.times[ring.upto(count, count - done)]
        blind = self._sensors.blind(count, count - done)
        patterns = self._features.between_events(self._baseline.level, count, count - done)
        cuts = (np.flatnonzero(blind[1:] != blind[:-1]) + 1).tolist() if blind.any() else []
        for first, stop in pairwise([0, *cuts, len(times)]):
            if blind[first]:
                self._emit_result(times[first:stop], NO_READING[Reason.MASKED])
            elif patterns is None:
                self._emit_result(times[first:stop], CLEAN_AIR)
            else:
                pairs = zip(times[first:stop].tolist(), patterns[first:stop], strict=True)
                self._outputs += [Reading(*pair, None, self._state.bounds) for pair in pairs]
                self._state.announcer.forget()

    def _end_hop(self, count: int) -> None:
        """Update the feedback: the masks, the climate slopes, the baseline and the references."""
        state, sensors, baseline = self._state, self._sensors, self._baseline
        self._take_back(sensors.review_channels(baseline.level), count)
        if not self._features.detects_any_change:  # so nothing else would notice a loose wire
            sensors.mask_noisy(count, HOP)
        if sensors.noise.is_blind:
            return
        level = sensors.level(count, self._features.clean_bins)
        sensors.learn_climate(level)
        if state.settling and state.settling.is_over(level.clock):
            state.settling, state.references.provisional = None, False
        if state.settling:
            state.settling.note(level)
        if state.event is not None:
            return
        baseline.follow(sensors, self._features, count)
        clean_bins = count - baseline.clean_from
        if count % (HOPS_BETWEEN_NOISE * HOP) == KEPT and clean_bins >= HOP:
            sensors.learn_noise(count, min(clean_bins, KEPT))
        reviewed = state.reviewed
        if (
            reviewed is None
            or level.clock - reviewed.clock >= REVIEW_SECONDS
            or sensors.noise.is_significant(sensors.response(reviewed, level))
        ):
            self._review(count, level)

    def _take_back(self, recovered: Bools, count: int) -> None:
        if not recovered.any():
            return
        state, sensors, baseline = self._state, self._sensors, self._baseline
        if state.event is None and not sensors.noise.is_blind:
            # The other channels vouch for the air, so one that comes back elsewhere starts afresh.
            level = sensors.level(count, HOP)
            distances = np.abs(sensors.response(baseline.level, level)) / sensors.noise.sigma
            usual = max(float(np.median(distances[sensors.health.usable])), 1.0)
            moved = recovered & ~(distances < SIGNIFICANT * usual)
            baseline.level = sensors.restarted(baseline.level, level, moved)
            baseline.clean_from = max(baseline.clean_from, count - HOP)
            state.references.change_each(lambda each: sensors.restarted(each, level, moved))
        else:
            # A channel that was masked for a jump may have stayed where it jumped to.
            jumped = sensors.health.having(ChannelFault.WILD) & self._features.detects_any_change
            recovered = recovered & np.isfinite(baseline.level.values) & ~jumped
        sensors.mask(recovered, None, count)

    def _review(self, count: int, level: Level) -> None:
        """Compare air that seems clean with the references, and open an event if it is not."""
        references, remaining = self._state.references, self._remaining(count, level)
        self._complete_climate(level)
        self._renew_anchor(count, level, remaining)
        levels = references.levels()
        found = references.find_gas(self._compare(levels, level, remaining, count))
        if found is not None:
            self._open_event(count, levels[found], is_sudden=False)
            return
        references.add_snapshot(self._baseline.level)
        self._update_bounds(level, remaining)

    def _renew_anchor(self, count: int, level: Level, remaining: Remaining | None) -> None:
        sensors, references = self._sensors, self._state.references
        anchor, offered, self._offers_anchor = references.anchor, self._offers_anchor, False
        if anchor is None or not (offered or references.provisional):
            return
        calibrated = self._calibrated(level, count)
        if offered and calibrated and (calibrated.clock > anchor.clock or not references.verified):
            if self._first_air.judge(sensors, calibrated, level, remaining).verified:
                references.anchor, references.verified = calibrated, True
                references.provisional = False
        elif references.provisional and sensors.noise.is_significant(
            change := sensors.response(anchor, level)
        ):
            is_homing = calibrated and is_nearer(sensors, calibrated, anchor, level)
            if is_homing or not sensors.noise.is_toward_gas(change):
                references.anchor, references.snapshots = level, ()

    # Events.

    def _open_event(self, count: int, reference: Level, is_sudden: bool) -> None:
        state, ring, baseline = self._state, self._sensors.ring, self._baseline
        now = ring.time_of(count)
        state.events += 1
        clean_before = max(count - baseline.clean_from, 2)
        transient = Transient(onset=now if is_sudden else None, clean_before=clean_before)
        event = Event(number=state.events, start=now, detected_at=now, transient=transient)
        state.phase, state.event, state.next_reading = Phase.WATCHING, event, count + 1
        state.references.provisional, baseline.level = False, reference
        self._assess(event, count)
        window = self._window(event, count)
        reading = self._read(event, window)
        if transient.onset is not None:
            ended = min(baseline.clean_from + self._features.clean_bins, count)
            event.start = max(
                transient.onset, ring.time_of(ended) if count - ended < HOP else -np.inf
            )
        self._outputs += [EventStart(event.number, event.start, now), reading]

    def _follow(self, done: int, event: Event) -> int:
        state, sensors, count = self._state, self._sensors, self._state.next_reading
        if count > sensors.ring.count:
            event.bins += sensors.ring.count - done
            return sensors.ring.count
        event.bins += count - done
        step = self._features.bins_to_next_reading(event)
        state.next_reading = count + step
        if count == state.resumed_at + 1:  # despiking may have held this bin back
            return count
        if self._features.is_unchanged(event, self._baseline.level, count):
            return count
        if event.bins % WINDOW < step:
            self._assess(event, count)
        window = self._window(event, count)
        is_past_onset = self._features.detects_any_change and event.bins >= WINDOW
        if is_past_onset and self._mask_jumps(window, count):
            window = self._window(event, count)
        has_values = ~np.isnan(window.responses[-1])
        if not window.off_scale and (sensors.noise.blind(has_values) or sensors.blind(count, 1)[0]):
            self._emit_result(window.times[-1:], NO_READING[Reason.MASKED])
        elif self._has_ended(event, window, count):
            self._end_event(float(window.times[-1]))
            self._start_scanning(count)
            if state.event is None:
                self._emit_quiet(count - 1, count)
        else:
            self._outputs.append(self._read(event, window))
        return count

    def _assess(self, event: Event, count: int) -> None:
        """Note how far the baseline can be trusted by now, and what could hide in it."""
        sensors, level = self._sensors, self._sensors.level(count, WINDOW)
        seen = compare(sensors, [self._baseline.level], level)
        grown = seen.covariance[0].diagonal() - sensors.noise.covariance.diagonal()
        variance = self._settings.wander.diagonal() + grown * min(seen.scale[0], 1) ** 2
        event.significance, event.baseline_error = float(seen.any_gas[0]), np.sqrt(variance)
        # While the gas is still rising, the bounds of its start hold.
        if event.transient.onset is None or not event.bins:
            self._update_bounds(level, None)

    def _window(self, event: Event, count: int) -> Window:
        sensors, length = self._sensors, self._features.history
        responses = sensors.responses(self._baseline.level, count, length)
        responses, past = sensors.screen(responses, count)
        times = sensors.ring.times[sensors.ring.upto(count, length)]
        return Window(times, responses, event.baseline_error, past.off_scale)

    def _mask_jumps(self, window: Window, count: int) -> bool:
        sensors, newest = self._sensors, window.responses[-2 * WINDOW :]
        if np.isnan(newest[:, sensors.health.usable]).any():
            return False
        before, after = mean_of(newest[:WINDOW]), mean_of(newest[WINDOW:])
        # One channel may well be the last to recover or to rise, but it rises in no single step.
        change = after - np.clip(after, before.clip(max=0), before.clip(min=0))
        step = np.abs(np.diff(newest[WINDOW - 1 :], axis=0)).max(axis=0)
        change *= step > 0.7 * np.abs(newest[-1] - before)
        return sensors.mask(sensors.noise.outliers(change, JUMP_SIGMAS), ChannelFault.WILD, count)

    def _read(self, event: Event, window: Window) -> Reading:
        pattern, recovering = self._features.read(event, window)
        shares = bounded(pattern.response) / self._sensors.full_scale
        strength = round(pattern.share * float(np.sqrt(np.mean(shares**2))), 6)
        self._state.announcer.forget()
        time, bounds = float(window.times[-1]), self._state.bounds
        return Reading(time, pattern, event.number, bounds, strength, recovering)

    def _has_ended(self, event: Event, window: Window, count: int) -> bool:
        sensors, length = self._sensors, self._features.clean_bins
        if window.off_scale or event.bins < length:
            return False
        if not self._features.may_have_ended(event, window):
            return False
        # These values may become the baseline, so none may be one that was screened out.
        values = sensors.ring.values[sensors.ring.upto(count, length)]
        screened = np.isnan(window.responses[-length:]) & ~np.isnan(values)
        if screened[:, sensors.health.usable].any():
            return False
        level = sensors.level(count, length)
        seen = self._compare([self._baseline.level], level, self._remaining(count, level), count)
        if seen.any_gas[0] < HYSTERESIS:
            return True
        residue = bounded(seen.responses[0]) * sensors.health.usable
        peak = sensors.noise.length(event.best.measured) if event.best else 0.0
        if sensors.noise.length(residue) >= self._settings.retention * peak:
            return False
        self._state.references.retain(residue)
        return True

    def _end_event(self, time: float) -> None:
        state = self._state
        if (event := state.event) is not None:
            assert event.best is not None
            times = event.start, event.detected_at, time
            self._outputs.append(EventEnd(event.number, *times, event.best.pattern, state.bounds))
        state.event = None

    # What the situations share.

    @property
    def _baseline(self) -> Baseline:
        assert self._state.baseline is not None
        return self._state.baseline

    def _calibrated(self, level: Level, count: int) -> Level | None:
        time = self._sensors.ring.time_of(count)
        return self._first_air.calibrated(self._settings.clean_air, level, time)

    def _complete_climate(self, level: Level) -> None:
        """References from before the climate was measured are taken to share the first that is."""
        references, baseline = self._state.references, self._baseline

        def completed(each: Level) -> Level:
            climate = np.where(np.isnan(each.climate), level.climate, each.climate)
            return each.model_copy(update={"climate": climate})

        if (
            references.anchor
            and (np.isnan(references.anchor.climate) > np.isnan(level.climate)).any()
        ):
            references.change_each(completed)
            baseline.level = completed(baseline.level)

    def _is_warming_up(self) -> bool:
        settling = self._state.settling
        return bool(settling and settling.seen_moving and settling.time_constant == WARM_UP_SECONDS)

    def _set_anchor(self, level: Level, verified: bool) -> None:
        provisional = self._is_warming_up()
        self._state.references = References(
            anchor=level, verified=verified, provisional=provisional
        )

    def _remaining(self, count: int, level: Level) -> Remaining | None:
        """How much of a response may be a warm-up or a tail that is still under way."""
        settling = self._state.settling
        warming = settling.remaining(self._sensors, level) if settling else None
        return self._features.recovery(count) or warming

    def _compare(
        self, levels: list[Level], level: Level, remaining: Remaining | None, count: int
    ) -> Comparison:
        """Compare with references, after masking a channel that alone has left the first."""
        sensors = self._sensors
        seen = compare(sensors, levels, level, remaining)
        if seen.any_gas[0] <= 1:
            return seen
        usable = sensors.health.usable
        sensors.screen(seen.responses[:1], count)
        noise = NoiseModel(seen.covariance[0], sensors.health.usable, self._settings.gases)
        sensors.mask(noise.outliers(seen.responses[0], SIGNIFICANT), ChannelFault.WILD, count)
        return (
            seen if sensors.health.usable is usable else compare(sensors, levels, level, remaining)
        )

    def _update_bounds(self, level: Level, remaining: Remaining | None) -> None:
        state = self._state
        frozen = self._baseline.level if state.event else None
        bounds = self._bounding.bounds(state.references, level, remaining, frozen)
        # A shower widens the bounds until its slopes are learned, and no zero would mend that.
        if state.bounds and state.bounds.verified and self._is_weather_fast(level):
            bounds = bounds.model_copy(update={"hidden": state.bounds.hidden})
        else:
            state.reviewed = level
        state.bounds = bounds

    def _is_weather_fast(self, level: Level) -> bool:
        if (np.abs(level.climate_swing) > LEAST_CHANGE).any():
            return True
        change = np.abs(level.climate - self._baseline.level.climate)
        is_following = self._state.event is None and not self._features.resting_bins
        return is_following and bool((change > FAST_WEATHER).any())

    def _emit_result(self, times: Floats, result: Result) -> None:
        state = self._state
        event = state.event.number if state.event else None
        bounds = state.bounds if result is CLEAN_AIR else None
        self._outputs += state.announcer.readings(
            times, result, event, bounds, self._quiet_interval
        )

    def _take_outputs(self) -> list[Output]:
        outputs = self._outputs.copy()
        self._outputs.clear()
        return outputs


def _is_far(seen: Comparison) -> bool:
    """Whether the response is beyond drift, and as large as a notable amount of some gas."""
    gas = np.abs(seen.along[0]).argmax()
    return bool(seen.any_gas[0] > 1 and abs(seen.along * seen.sigma)[0, gas] > SETTLED_SHARE)
