"""The FICA thesis's menu: baseline manipulation, compression and normalisation."""

from typing import Literal

import numpy as np

from enose_daemon.types.data import Floats

Baseline = Literal["differential", "relative", "fractional"]
Compression = Literal["steady", "integral"]
Normalisation = Literal["none", "vector", "sensor", "dimension"]


def clean_air(baseline: Baseline) -> float:
    """What `compress` gives for a channel that did not move."""
    return 1.0 if baseline == "relative" else 0.0


def compress(curve: Floats, baseline: Baseline, compression: Compression) -> Floats:
    """One value for each channel of an exposure (samples x channels) that starts in clean air.

    A channel that cannot be read is NaN.
    """
    start = curve[0]
    change = curve - start
    if baseline != "differential":
        change = change / np.where(start == 0, np.nan, start)
    read = np.isfinite(change)
    change = np.where(read, change, 0.0)
    if compression == "integral":
        value = change.sum(axis=0) / np.maximum(read.sum(axis=0), 1)
    else:
        value = change[np.abs(change).argmax(axis=0), np.arange(change.shape[1])]
    return np.where(read.any(axis=0), value + clean_air(baseline), np.nan)


def normalise(array: Floats, how: Normalisation) -> tuple[Floats, Floats]:
    """`array` (rows x copies x types) normalised, and what each sensor type was divided by."""
    unscaled = np.ones(array.shape[2])
    if how == "vector":
        return array / _positive(np.linalg.norm(array, axis=2, keepdims=True)), unscaled
    if how == "dimension":
        centred = array - array.mean(axis=2, keepdims=True)
        return centred / _positive(centred.std(axis=2, keepdims=True)), unscaled
    if how == "sensor":
        spread = _positive(array.std(axis=0))
        return (array - array.mean(axis=0)) / spread, spread.mean(axis=0)
    return array, unscaled


def _positive(scale: Floats) -> Floats:
    return np.where(scale > 0, scale, 1.0)
