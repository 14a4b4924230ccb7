"""The stream of a model that was calibrated beside a reference analyser. It has no baseline."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from enose_daemon.stream.outputs import ChannelChange, Output, Reading
from enose_daemon.stream.state import State
from enose_daemon.types.colocation import CLIMATE_INPUTS, ColocationSettings
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import DATED
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.reasons import ChannelFault, Reason
from enose_daemon.types.result import invalid
from enose_drivers.block import Block, Stage

GAP_PERIODS = 2.5  # a pause of this many sample periods, or steps, ends a reading
LONGEST_PERIOD = 3600.0
# A channel is stuck when it keeps one value this many times longer than it did in calibration.
STUCK_FACTOR, LEAST_STUCK_SECONDS = 3.0, 600.0


def inputs_of(block: Block) -> Floats:
    """Each sample's channels, and then its climate. A sample of reference air or purge is NaN."""
    absent = np.full(len(block), np.nan)
    climate = (getattr(block, name) for name in CLIMATE_INPUTS)
    inputs = np.column_stack([block.values, *(absent if x is None else x for x in climate)])
    if block.stages is not None:
        inputs[block.stages != Stage.SAMPLE] = np.nan
    return inputs


class _Saved(State):
    kind: str = "colocation"
    sums: Floats  # of each input's samples since the latest reading
    counts: Floats
    values: Floats  # each channel's latest mean
    still: Floats  # the seconds for which it has had that
    faults: list[ChannelFault | None]
    last: float | None = None  # the device's time of the newest sample
    period: float = LONGEST_PERIOD  # the spacing before that sample
    read_at: float | None = None


class ColocationStream:
    """Each reading is the mean of the samples since the one before, with the calibration's age.

    `age` is the calibration's at the first sample, for times that are not dates.
    """

    has_anchor, verified, baseline = False, True, None

    def __init__(
        self,
        settings: ColocationSettings,
        state: dict[str, Any] | None = None,
        age: float | None = None,
    ) -> None:
        self._settings, self._channels = settings, len(settings.longest_still)
        self._is_dated = age is None and settings.ended_at is not None
        self._age, self._absence = age or 0.0, 0.0
        inputs, channels = np.zeros(self._channels + len(CLIMATE_INPUTS)), np.zeros(self._channels)
        fresh: dict[str, Any] = {
            "sums": inputs,
            "counts": inputs,
            "values": channels,
            "still": channels,
        }
        # Another kind of stream has nothing to hand on, and nothing here is worth refusing.
        if (
            not state
            or state.get("kind") != settings.kind
            or len(state.get("sums", ())) != len(inputs)
        ):
            state = fresh | {"faults": [None] * self._channels}
        self._state = _Saved.model_validate(state)

    @property
    def masked(self) -> list[ChannelFault | None]:
        return self._state.faults

    def push(self, block: Block) -> list[Output]:
        state, outputs = self._state, list[Output]()
        if not len(block):
            return outputs
        times, inputs = block.times, inputs_of(block)
        spacing = np.diff(times, prepend=times[0] if state.last is None else state.last)
        periods = np.append(state.period, np.where(spacing > 0, spacing, LONGEST_PERIOD))
        holds = GAP_PERIODS * periods[:-1].clip(self._settings.step, LONGEST_PERIOD)
        is_gap = (spacing < 0) | (spacing > holds)
        is_gap[0] |= self._absence > holds[0]
        ages = self._age + max(0, self._absence - spacing[0]) + spacing.clip(0).cumsum()
        if self._is_dated and times[0] > DATED:
            ages = np.abs(times - (self._settings.ended_at or 0.0))
        edges = [0, *np.flatnonzero(is_gap[1:]) + 1, len(block)]
        for first, stop in pairwise(edges):
            if is_gap[first]:
                lapsed = times[first] - max(0, spacing[first] - holds[first] / GAP_PERIODS)
                outputs.append(Reading(float(lapsed), invalid(Reason.GAP)))
                state.sums, state.counts, state.read_at = 0 * state.counts, 0 * state.counts, None
            rows = slice(first, stop)
            outputs += self._readings(block[rows], inputs[rows], ages[rows])
        state.last, state.period = float(times[-1]), float(periods[-1])
        self._age, self._absence = float(ages[-1]), 0.0
        return outputs

    def finish(self) -> list[Output]:
        return []

    def note_absence(self, seconds: float) -> None:
        self._absence = seconds

    def zero(self) -> list[Output]:
        raise InputError(
            "the model was calibrated beside a reference analyser, and has no clean air to zero. "
            "To correct its drift, visit the reference again and use `enose calibrate --extend`"
        )

    def least_bounds(self) -> dict[str, float]:
        return {}

    def zero_due_in(self, limits: Mapping[str, float]) -> None:
        """A zero is never due."""

    def save(self) -> dict[str, Any]:
        return dict(self._state)

    def _readings(self, block: Block, inputs: Floats, ages: Floats) -> Iterator[Output]:
        state, first = self._state, 0
        while first < len(block):
            due = -math.inf if state.read_at is None else state.read_at + 0.99 * self._settings.step
            last = max(first, int(block.times.searchsorted(due)))
            part = inputs[first : last + 1]
            with np.errstate(invalid="ignore"):  # a channel may be off both ends of its scale
                state.sums = state.sums + np.nansum(part, axis=0)
            state.counts = state.counts + (~np.isnan(part)).sum(axis=0)
            if last < len(block):
                stage = Stage.SAMPLE if block.stages is None else Stage(block.stages[last])
                yield from self._read(float(block.times[last]), stage, float(ages[last]))
            first = last + 1

    def _read(self, time: float, stage: Stage, age: float) -> Iterator[Output]:
        state, count = self._state, self._channels
        means = state.sums / np.where(state.counts > 0, state.counts, np.nan)
        seconds = 0.0 if state.read_at is None else time - state.read_at
        state.sums, state.counts, state.read_at = 0 * state.counts, 0 * state.counts, time
        if stage != Stage.SAMPLE:
            yield Reading(
                time, invalid(Reason.PURGE if stage == Stage.PURGE else Reason.REFERENCE_AIR)
            )
            return
        values = means[:count].copy()
        is_still = np.isclose(values, state.values, rtol=1e-12, atol=0) & np.isfinite(values)
        state.values, state.still = values, np.where(is_still, state.still + seconds, 0.0)
        is_stuck = state.still > np.maximum(
            STUCK_FACTOR * self._settings.longest_still, LEAST_STUCK_SECONDS
        )
        faults = [
            ChannelFault.DEAD if dead else ChannelFault.STUCK if stuck else None
            for dead, stuck in zip(np.isnan(values).tolist(), is_stuck.tolist(), strict=True)
        ]
        for channel, (old, new) in enumerate(zip(state.faults, faults, strict=True)):
            if old != new:
                yield ChannelChange(time, channel, new)
        state.faults = faults
        means[:count][is_stuck] = np.nan
        response = np.where(np.isfinite(means), means, np.nan)
        yield Reading(
            time, Pattern(response=response, elapsed=age, off_scale=bool(np.isinf(values).any()))
        )
