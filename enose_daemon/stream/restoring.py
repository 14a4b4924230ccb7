"""A continuous stream's whole state: fresh, restored, or carried over to another kind of model."""

from typing import Any, Literal

import numpy as np

from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.conditioning import Conditioner
from enose_daemon.stream.health import Health
from enose_daemon.stream.ring import Pace, Ring
from enose_daemon.stream.state import State
from enose_daemon.stream.tracking import TrackingMemory
from enose_daemon.stream.upkeep import DetectingMemory
from enose_daemon.stream.watch import Memory
from enose_daemon.types.names import places_by_name
from enose_daemon.types.stream import Response, StreamSettings
from enose_drivers.block import Stage


class Saved(State):
    kind: Literal["continuous"] = "continuous"
    channels: tuple[str, ...]
    response: Response
    conditioner: Conditioner = Conditioner()
    pace: Pace = Pace()
    stage: int = Stage.SAMPLE.value
    stage_since: float = 0.0
    detecting: DetectingMemory | None = None
    tracking: TrackingMemory | None = None

    @property
    def memory(self) -> Memory:
        memory = self.detecting or self.tracking
        if memory is None:
            raise ValueError("the stream's state is empty")
        return memory


def restored(
    state: dict[str, Any] | None, channels: tuple[str, ...], settings: StreamSettings
) -> Saved:
    """A damaged state, or one that lacks some of these channels, raises ValueError."""
    saved = _fresh(channels, settings)
    if state is not None:
        old = _checked(Saved.model_validate(state))
        if _layout(old) == _layout(saved):
            saved = old
        else:
            _carry_over(old, saved, settings)
    if settings.tracking is not None and not saved.memory.verified:
        saved.memory.baseline = Baseline.at(settings.tracking.level)
    if not settings.measured and saved.detecting and saved.detecting.event:
        saved.detecting.event.forget_kinetics()
    return saved


def _fresh(channels: tuple[str, ...], settings: StreamSettings) -> Saved:
    saved = Saved(channels=channels, response=settings.response)
    ring, health = Ring.empty(len(channels)), Health.fresh(settings)
    if settings.tracking is None:
        saved.detecting = DetectingMemory(ring=ring, health=health)
    else:
        saved.tracking = TrackingMemory(ring=ring, health=health)
    return saved


def _layout(saved: Saved) -> object:
    return saved.channels, saved.response, type(saved.memory)


def _checked(saved: Saved) -> Saved:
    memory = saved.memory
    arrays = [memory.ring.values, memory.ring.moved, memory.health.noise, memory.health.usable]
    if memory.baseline is not None:
        arrays += [memory.baseline.level, memory.baseline.past]
    if any(array.shape[-1:] != (len(saved.channels),) for array in arrays):
        raise ValueError("the stream's state does not match its own channels")
    return saved


def _carry_over(old: Saved, new: Saved, settings: StreamSettings) -> None:
    """Keep the baseline. The stream settles again, and finds any gas that is there against it."""
    places = places_by_name(new.channels, old.channels)
    if missing := [name for name in new.channels if name not in places]:
        raise ValueError(f"the stream's state has no baseline for {', '.join(missing)}")
    before, memory = old.memory, new.memory
    memory.events, memory.verified = before.events, before.verified
    memory.clock_offset, memory.clean_at = before.clock_offset, old.pace.last or 0.0
    memory.clean_at += before.clock_offset
    new.pace = old.pace
    if before.baseline is not None:
        was = settings.model_copy(update={"response": old.response})
        level = old.conditioner.to_raw(before.baseline.level, was)
        memory.baseline = Baseline.at(level[[places[name] for name in new.channels]])
        memory.health.set(np.isnan(memory.baseline.level), "dead", 0.0)
