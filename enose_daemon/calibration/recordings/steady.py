"""One example for each exposure, from sensors that settle and recover."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.recordings.clean_air import rested
from enose_daemon.calibration.recordings.traces import Stretch
from enose_daemon.stream.kinetics import rise
from enose_daemon.stream.level import response_of
from enose_daemon.stream.noise import bounded
from enose_daemon.stream.ring import HOP, mean_of
from enose_daemon.types.data import Floats
from enose_daemon.types.stream import StreamSettings

GAS_EXAMPLES_FOR_EACH_CLEAN = 3
# A larger residue could be a leak that goes on, and is read as one.
MOST_RETENTION = 0.15


def steady_rows(
    stretches: Sequence[Stretch], settings: StreamSettings, dead_time: float, rest_seconds: float
) -> Iterator[tuple[Floats, Stretch]]:
    """Each stretch's steady response against the clean air before it.

    Clean stretches give examples too, which show what time alone does to a response.
    """
    clean = [stretch for stretch in stretches if stretch.clean]
    if not clean:
        return
    baseline = _level(clean[0], rest_seconds)
    before = np.zeros(len(baseline))
    every = GAS_EXAMPLES_FOR_EACH_CLEAN if len(clean) > 60 else 1
    clean_seen = 0
    for stretch in stretches:
        if stretch.clean:
            level = _level(stretch, rest_seconds)
            if clean_seen and clean_seen % every == 0:
                yield response_of(level, baseline, settings.response), stretch
            baseline, before, clean_seen = level, 0 * before, clean_seen + 1
            continue
        rows = slice(-min(HOP, len(stretch.times) // 2), None)
        reached = response_of(mean_of(stretch.values[rows]), baseline, settings.response)
        constants = np.exp(np.log(settings.time_constants[stretch.amounts > 0]).mean(axis=0))
        elapsed = stretch.times[rows, None] - stretch.start - dead_time
        share = rise(elapsed, constants).mean(axis=0).clip(0.2)
        yield before + (reached - before) / share, stretch
        before = np.nan_to_num(reached, posinf=0, neginf=0)


def retention_of(
    runs: Sequence[Sequence[Stretch]], settings: StreamSettings, rest_seconds: float
) -> float:
    """Twice the share of a response that the sensors usually still hold when they have rested."""
    shares = []
    for run in runs:
        for (before, gas), (_, after) in pairwise(pairwise(run)):
            if before.clean and after.clean:
                levels = np.array([_level(each, rest_seconds) for each in (gas, after)])
                responses = response_of(levels, _level(before, rest_seconds), settings.response)
                peak, left = bounded(responses / settings.noise)
                shares.append(left @ peak / max(peak @ peak, 1e-300))
    return float(np.clip(2 * np.median(shares), 0, MOST_RETENTION)) if shares else 0.0


def _level(stretch: Stretch, rest_seconds: float) -> Floats:
    return mean_of(rested(stretch, rest_seconds).values[-HOP:])
