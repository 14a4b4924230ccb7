"""The numbers that instruments write in place of a reading."""

from collections.abc import Callable, Iterable

import numpy as np

from enose_drivers.block import Floats

SCPI_OVERFLOW = 9.9e37
NEVER_READINGS = (2**32, 2**32 - 1, 2**31 - 1, -(2**31), -9999, -9999.9, -999, -999.9, 9.91e37)
SELDOM_READINGS = (65535, -1, -99, -99.9, -127, -200)
RUN_AT_A_CEILING = 4
# What a thermometer, in degrees Celsius, and a hygrometer, in per cent, can read.
CLIMATE_RANGES = {"temperature": (-95.0, 600.0), "humidity": (-5.0, 120.0)}
_FAR_IN_STEPS = 5


def mark_failed_reads(
    values: Floats, told: Iterable[float], earlier: Callable[[int], Floats]
) -> None:
    """In place, failed reads become NaN and overflows infinite. `values` is rows by columns.

    `told` are more numbers that are never readings. `earlier` gives a column's previous values.
    """
    low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    for number in (*NEVER_READINGS, *told):
        if low <= number <= high:
            values[values == number] = np.nan
    if max(-low, high) >= SCPI_OVERFLOW:
        values[np.abs(values) == SCPI_OVERFLOW] *= np.inf
    for number in SELDOM_READINGS:
        if low <= number <= high and (found := values == number).any():
            for place in np.flatnonzero(found.any(axis=0)).tolist():
                if _is_failed_read(number, np.concatenate([earlier(place), values[:, place]])):
                    values[found[:, place], place] = np.nan


def possible_climate(values: Floats, role: str) -> Floats:
    """Temperatures or humidities, with NaN for those that no air has."""
    low, high = CLIMATE_RANGES[role]
    return np.where((low <= values) & (values <= high), values, np.nan)


def _is_failed_read(number: float, values: Floats) -> bool:
    """Whether `number` stands far outside the rest of a column's values."""
    is_it = values == number
    others = values[np.isfinite(values) & ~np.isin(values, NEVER_READINGS + SELDOM_READINGS)]
    if len(others) < 2:
        return number < -1
    # A converter that a strong gas holds at the top of its scale has not failed.
    if number > 0 and np.convolve(is_it, np.ones(RUN_AT_A_CEILING)).max() == RUN_AT_A_CEILING:
        return False
    nearest = np.clip(number, others.min(), others.max())
    step = np.median(np.abs(np.diff(others)))
    if nearest > 0:
        step = min(step, nearest / 10)  # the rows of a pattern table differ widely
    resolution = 0 if np.any(others % 1) else 1
    return bool(abs(number - nearest) > _FAR_IN_STEPS * max(step, resolution))
