"""What format version 1 saved of a continuous stream, in today's terms."""

from typing import Any

import numpy as np

from enose_daemon.stream.clock import Clock
from enose_daemon.stream.event import Event, Observation
from enose_daemon.stream.level import Level, shifted
from enose_daemon.stream.references import References
from enose_daemon.types.reasons import ChannelFault


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """The parts that outlive a restart. Its baseline, if verified, is the anchor as of now."""
    try:
        memory, conditioner = saved["detecting"] or saved["tracking"], saved["conditioner"]
        is_tracking = saved["tracking"] is not None
        clock = Clock(offset=memory["clock_offset"], **saved["pace"])
        baseline = None
        # An unverified tracking baseline was only a copy of its model's clean air.
        if memory["baseline"] and (memory["verified"] or not is_tracking):
            correction = conditioner["climate_response"]
            values = memory["baseline"]["level"]
            values = (
                values if correction is None else shifted(values, correction, saved["response"])
            )
            baseline = Level(values=values, climate=conditioner["climate"], clock=clock.now)
        return {
            "layout": {key: saved[key] for key in ("channels", "response")}
            | {"tracking": is_tracking},
            "clock": clock,
            "faults": [fault and ChannelFault(fault) for fault in memory["health"]["faults"]],
            "baseline": baseline,
            "references": References(
                anchor=baseline, verified=bool(baseline) and memory["verified"]
            ),
            "events": memory["events"],
            "event": _event(memory["event"], is_tracking) if baseline and memory["event"] else None,
        }
    except (LookupError, TypeError) as error:
        raise ValueError(f"not a saved stream: {error!r}") from error


def _event(saved: dict[str, Any], is_tracking: bool) -> Event:
    best = saved["best"]
    if is_tracking:
        best = {
            "pattern": best,
            "measured": best["response"],
            "time": np.nan,
            "merit": saved["merit"],
        }
    seen = Observation(score=best["merit"], **{x: best[x] for x in ("pattern", "measured", "time")})
    return Event(best=seen, **{x: saved[x] for x in ("number", "start", "detected_at")})
