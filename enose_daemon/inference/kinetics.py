"""How far a response has risen, for both engines' early readings."""

import numpy as np

from enose_daemon.types.data import Floats


def mean_rise(time_constants: Floats, elapsed: float, window: float) -> Floats:
    """The share of its steady response that a channel shows over the last `window` seconds."""
    elapsed = max(elapsed, 1e-3)
    span = np.clip(window, 1e-6, elapsed)
    left = np.exp((span - elapsed) / time_constants) * -np.expm1(-span / time_constants)
    return (1 - left * time_constants / span) * span / max(window, span)
