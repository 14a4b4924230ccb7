"""First-order sensors: when a gas came, and where a response is heading."""

import numpy as np

from enose_daemon.types.data import Floats

# About the variance of one bin, in units of a window's.
NOISE_ENERGY = 3.0
# For fitting a rise: the logs of the factors on the usual time constant that are tried.
RISE_GRID = np.linspace(-2, 2, 41)
LEAST_RISE_BINS = 8
WORTH_OF_A_BIN = 0.3  # drift makes neighbouring bins alike
WIDEST_RISE_ERROR = 0.35  # beyond this, the fit shows the grid more than the rise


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


def fitted_rise(times: Floats, responses: Floats, usual: Floats) -> Floats | None:
    """Two rows: the log of each channel's time constant in a rise, and its standard error.

    The start and the end of the rise are left free, so its onset need not be known. A channel that
    does not show its time constant has NaN. `usual` are the calibrated ones, around which to look.
    """
    if len(times) < LEAST_RISE_BINS or times[-1] - times[0] < np.median(usual):
        return None
    logs = np.log(np.median(usual)) + RISE_GRID
    shapes = np.exp(-(times - times[0]) / np.exp(logs)[:, None])
    shapes -= shapes.mean(axis=1, keepdims=True)
    centred = np.nan_to_num(responses - responses.mean(axis=0), posinf=0, neginf=0)
    explained = (shapes @ centred) ** 2 / (shapes**2).sum(axis=1, keepdims=True)
    most = explained.max(axis=0)
    noise = np.maximum((centred**2).sum(axis=0) - most, 1e-6 * most) / (len(times) - 3) + 1e-300
    chances = np.exp(WORTH_OF_A_BIN * (explained - most) / (2 * noise))
    chances /= chances.sum(axis=0)
    means = logs @ chances
    errors = np.sqrt(((logs[:, None] - means) ** 2 * chances).sum(axis=0))
    return np.array([np.where(errors < WIDEST_RISE_ERROR, means, np.nan), errors])


def remaining_change(seconds: float, time_constants: Floats) -> Floats:
    """How much further channels will go, as a multiple of their change over the last `seconds`."""
    return 1 / np.expm1(np.minimum(seconds / time_constants, 50))
