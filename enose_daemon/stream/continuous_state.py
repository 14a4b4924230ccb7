"""A continuous stream's whole state: fresh, restored, or carried over to another model."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from enose_daemon.stream import version_1
from enose_daemon.stream.announcer import Announcer
from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.clock import Clock
from enose_daemon.stream.conditioning import Conditioner
from enose_daemon.stream.event import Event, Transient
from enose_daemon.stream.level import Level
from enose_daemon.stream.outputs import Bounds
from enose_daemon.stream.references import References
from enose_daemon.stream.sensors import SensorState
from enose_daemon.stream.settling import Settling
from enose_daemon.stream.state import State
from enose_daemon.types.names import places_by_name
from enose_daemon.types.reasons import ChannelFault, Reason
from enose_daemon.types.stream import Response, StreamSettings
from enose_drivers.block import Stage


class Phase(StrEnum):
    SETTLING = "settling"  # after power-on, a gap or a valve: no reading yet
    WATCHING = "watching"


class Layout(State):
    """What the arrays of a state depend on."""

    channels: tuple[str, ...]
    response: Response
    tracking: bool


class ContinuousState(State):
    kind: Literal["continuous"] = "continuous"
    layout: Layout
    conditioner: Conditioner = Conditioner()
    sensors: SensorState
    stage: int = Stage.SAMPLE.value
    stage_since: float = 0.0
    phase: Phase = Phase.SETTLING
    pause: Reason = Reason.WARM_UP  # why it is settling
    resumed_at: int = 0  # the number of the last bin before the newest gap
    settling: Settling | None = None
    baseline: Baseline | None = None
    references: References = References()
    reviewed: Level | None = None  # the air when it was last compared with the references
    bounds: Bounds | None = None
    event: Event | None = None
    events: int = 0
    next_reading: int = 0  # of the open event, as a bin's number
    announcer: Announcer = Announcer()


class Lasting(State):
    """The parts of a state that another model, or another release, can carry on from."""

    layout: Layout
    clock: Clock
    faults: list[ChannelFault | None]
    baseline: Level | None
    references: References
    events: int
    event: Event | None


def restored(
    saved: dict[str, Any] | None, channels: tuple[str, ...], settings: StreamSettings
) -> ContinuousState:
    """Raises ValueError for a damaged state, or one that lacks some of these channels."""
    layout = Layout(channels=channels, response=settings.response, tracking=bool(settings.tracking))
    fresh = ContinuousState(layout=layout, sensors=SensorState.from_calibration(settings))
    if saved is None:
        return fresh
    if "detecting" in saved:
        return _carried_over(Lasting.model_validate(version_1.upgraded(saved)), fresh)
    state = ContinuousState.model_validate(saved)
    sensors, baseline = state.sensors, state.baseline.level if state.baseline else None
    arrays = [sensors.ring.values, sensors.ring.moved, sensors.health.noise, sensors.climate.slopes]
    _check(state.layout, arrays, [baseline, *state.references.levels()])
    if state.layout != layout:
        kept = {key: getattr(state, key) for key in ("layout", "references", "events", "event")}
        old = Lasting(clock=sensors.clock, faults=sensors.health.faults, baseline=baseline, **kept)
        return _carried_over(old, fresh)
    # A model with no time constants would read a pattern from mid-rise as a small leak.
    if state.event and not settings.measured and state.event.transient.onset is not None:
        state.event.transient = Transient()
    return state


def _check(layout: Layout, arrays: Sequence[NDArray[Any]], levels: Sequence[Level | None]) -> None:
    arrays = [*arrays, *(level.values for level in levels if level)]
    if any(array.shape[-1:] != (len(layout.channels),) for array in arrays):
        raise ValueError("the stream's state does not match its own channels")


def _carried_over(old: Lasting, new: ContinuousState) -> ContinuousState:
    """Keep the references. The stream settles again, and finds any gas against them."""
    _check(old.layout, [np.array(old.faults)], [old.baseline, *old.references.levels()])
    places = places_by_name(new.layout.channels, old.layout.channels)
    if missing := [name for name in new.layout.channels if name not in places]:
        raise ValueError(f"the stream's state has no baseline for {', '.join(missing)}")
    columns = [places[name] for name in new.layout.channels]

    def selected(level: Level) -> Level:
        return Level(values=level.values[columns], climate=level.climate, clock=level.clock)

    new.events, new.sensors.clock, new.references = old.events, old.clock, old.references
    new.event = old.event if old.layout == new.layout else None
    new.references.change_each(selected)
    for place, column in enumerate(columns):
        new.sensors.health.set(np.arange(len(columns)) == place, old.faults[column], 0.0)
    if old.baseline:
        new.baseline = Baseline(level=selected(old.baseline), trend=np.zeros(len(columns)))
    return new
