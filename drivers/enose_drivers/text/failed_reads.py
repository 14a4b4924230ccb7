"""The numbers that instruments write in place of a reading."""

import numpy as np

from enose_drivers.block import Floats

SCPI_OVERFLOW = 9.9e37
NEVER_READINGS = (2**32, 2**32 - 1, 2**31 - 1, -(2**31), -9999, -9999.9, -999, -999.9, 9.91e37)
SELDOM_READINGS = (65535, -1)
_FAR_IN_STEPS = 5
_RUN_AT_A_CEILING = 4


def is_failed_read(number: float, values: Floats) -> bool:
    """Whether `number` stands far outside the rest of a column's values."""
    is_it = values == number
    others = values[np.isfinite(values) & ~np.isin(values, NEVER_READINGS + SELDOM_READINGS)]
    if len(others) < 2:
        return False
    # A converter that a strong gas holds at the top of its scale has not failed.
    if number > 0 and np.convolve(is_it, np.ones(_RUN_AT_A_CEILING)).max() == _RUN_AT_A_CEILING:
        return False
    nearest = np.clip(number, others.min(), others.max())
    step = np.median(np.abs(np.diff(others)))
    if nearest > 0:
        step = min(step, nearest / 10)  # the rows of a pattern table differ widely
    resolution = 0 if np.any(others % 1) else 1
    return bool(abs(number - nearest) > _FAR_IN_STEPS * max(step, resolution))
