"""Which channels come from one sensor, and the subsets that a committee's members see."""

import re
from collections.abc import Sequence

import numpy as np

from enose_daemon.types.data import Bools, Ints

# A sensor's name ends with its first number, as in s3f2, or at the last separator, as in CO_peak.
_SENSOR_AND_FEATURE = (re.compile(r"(\D*\d+)(\D.*)"), re.compile(r"(.+)[ _/:.-](.+)"))
_LEAST_SENSORS = 3


def sensor_grid(channels: Sequence[str]) -> Ints:
    """The channels' places, as sensors x features.

    Unless the names show that every sensor has the same features, each channel is a sensor.
    """
    for pattern in _SENSOR_AND_FEATURE:
        matches = [pattern.fullmatch(name) for name in channels]
        places = {match.groups(): place for place, match in enumerate(matches) if match}
        sensors, features = (dict.fromkeys(key[part] for key in places) for part in (0, 1))
        is_full = len(places) == len(channels) == len(sensors) * len(features)
        if is_full and len(sensors) >= _LEAST_SENSORS:
            return np.array([[places[sensor, each] for each in features] for sensor in sensors])
    return np.arange(len(channels))[:, None]


def sensor_subsets(sensors: int, share: float, count: int, seed: int = 0) -> Bools:
    """Subsets x sensors: all the sensors, then up to `count` subsets that keep about `share`.

    Sensors are left out in turn, so that each is missed by as many subsets as the next.
    """
    left_out = max(1, round((1 - share) * sensors)) if sensors >= _LEAST_SENSORS else 0
    order = np.random.default_rng(seed).permutation(sensors)
    subsets = np.ones((count + 1, sensors), dtype=bool)
    for number, subset in enumerate(subsets[1:]):
        subset[order[(number * left_out + np.arange(left_out)) % sensors]] = False
    return subsets[np.sort(np.unique(subsets, axis=0, return_index=True)[1])]
