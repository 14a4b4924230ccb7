"""First-order sensors: when a gas came, and where a response is heading."""

import numpy as np

from enose_daemon.types.data import Floats

# About the variance of one bin, in units of a window's.
NOISE_ENERGY = 3.0


def rise(elapsed: Floats, time_constant: Floats | float) -> Floats:
    """The share of the steady response reached `elapsed` seconds after a step."""
    return -np.expm1(-np.maximum(elapsed, 0) / time_constant)


def onset_of(times: Floats, strength: Floats, time_constant: float, latest: float) -> float:
    """The time of the step that explains `strength`, to half a bin.

    A late onset makes a small rise look like a large leak. So this is the earliest that fits,
    within the noise and the one bin that despiking holds back.
    """
    halves = np.interp(np.arange(2 * len(times) - 1) / 2, np.arange(len(times)), times)
    candidates = halves[: max(int(np.searchsorted(halves, latest)), 1)]
    shapes = rise(times - candidates[:, None], time_constant)
    along = (shapes @ strength).clip(0)
    sizes = along / (shapes**2).sum(axis=1).clip(1e-300)
    held_back = sizes * rise(times[-1:] - times[-2], time_constant)
    explained = sizes * along
    return float(
        candidates[(explained + 1.5 * held_back**2 + NOISE_ENERGY >= explained.max()).argmax()]
    )


def remaining_change(seconds: float, time_constants: Floats) -> Floats:
    """How much further channels will go, as a multiple of their change over the last `seconds`."""
    return 1 / np.expm1(np.minimum(seconds / time_constants, 50))
