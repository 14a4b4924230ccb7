"""Patterns as arrays, each beside the fingerprints that hold at its moment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.kinetics import mean_rise
from enose_daemon.types.data import Floats
from enose_daemon.types.pattern import Pattern

# In noise floors. No instrument reaches it, and its powers stay finite.
_LARGEST = 1e15


@dataclass(frozen=True)
class Batch:
    """Patterns x channels, in units of each channel's noise floor. Masked channels hold 0."""

    responses: Floats
    live: Floats  # 1, or 0 where masked
    noise: Floats  # the variance in clean air
    rise: Floats  # patterns x gases x channels: the share of the steady response reached


def gather(library: Library, patterns: Sequence[Pattern]) -> Batch:
    engine = library.engine
    raw = np.array([pattern.response for pattern in patterns], dtype=float)
    extra = np.zeros_like(raw)
    rise = np.ones((len(patterns), *library.fingerprints.shape))
    for row, pattern in enumerate(patterns):
        if pattern.noise is not None:
            extra[row] = pattern.noise
        if pattern.elapsed is not None and engine.time_constants is not None:
            rise[row, :-1] = mean_rise(engine.time_constants, pattern.elapsed, pattern.window)
    live = np.isfinite(raw) & np.isfinite(extra)
    largest = _LARGEST * engine.floor
    responses, extra = np.where(live, (raw, extra), 0).clip(-largest, largest) / engine.floor
    return Batch(responses, live.astype(float), 1 + extra**2, rise)
