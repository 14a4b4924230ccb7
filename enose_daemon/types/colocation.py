"""A model that was calibrated beside a reference analyser."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from enose_daemon.types.data import Floats, Record

# A pattern holds each channel's raw value, and then these. NaN is not known.
CLIMATE_INPUTS = ("temperature", "humidity")


class Forest(Record):
    """Regression trees as flat arrays, one entry a node. A leaf is both its own children."""

    roots: NDArray[np.int32]
    inputs: NDArray[np.int32]  # the input that a node tests
    thresholds: NDArray[np.float32]
    children: NDArray[np.int32]  # nodes x 2: where it is at most the threshold, and where above
    values: NDArray[np.float32]


class Regression(Record):
    """One analyte's amount, as the weighted mean of three regressions."""

    offset: float  # added to an amount before its logarithm is taken
    linear: Floats  # the intercept, and a coefficient for each raw input
    power_law: Floats  # the same for the logarithm of the amount and the inputs' levels
    forest: Forest
    shares: Floats  # of the linear fit, the power law and the forest
    errors: tuple[float, float]  # the 5th and 95th percentiles of the held-out logarithmic error


class ColocationEngine(Record):
    """An input's level is `asinh(value / knee)`: logarithmic above its knee, and linear below."""

    kind: Literal["colocation"] = "colocation"
    knees: Floats
    regressions: tuple[Regression, ...]
    mean: Floats  # of the levels
    covariance: Floats
    usual_distance: float  # the Mahalanobis distance within which 99 in 100 of the samples lay
    # The samples that it was fitted to, which a later visit adds to.
    inputs: Floats
    amounts: Floats


class ColocationSettings(Record):
    kind: Literal["colocation"] = "colocation"
    step: float  # seconds of samples whose mean is one reading
    longest_still: Floats  # the most seconds that each channel kept one value in calibration
    ended_at: float | None  # the calibration's last sample, if its times were dates
