"""One example for each exposure, from sensors that settle and recover."""

from collections.abc import Iterator, Sequence

import numpy as np

from enose_daemon.calibration.recordings.clean_air import rested
from enose_daemon.calibration.recordings.traces import Stretch
from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.kinetics import rise
from enose_daemon.stream.ring import HOP, mean_of
from enose_daemon.types.data import Floats
from enose_daemon.types.stream import StreamSettings

GAS_EXAMPLES_FOR_EACH_CLEAN = 3


def steady_rows(
    stretches: Sequence[Stretch], settings: StreamSettings, dead_time: float, rest_seconds: float
) -> Iterator[tuple[Floats, Floats]]:
    """Each stretch's steady response against the clean air before it, and its amounts.

    Clean stretches give examples too, which show what time alone does to a response.
    """
    clean = [stretch for stretch in stretches if stretch.clean]
    if not clean:
        return
    baseline = Baseline.at(_level(clean[0], rest_seconds))
    before = np.zeros(len(baseline.level))
    every = GAS_EXAMPLES_FOR_EACH_CLEAN if len(clean) > 60 else 1
    clean_seen = 0
    for stretch in stretches:
        if stretch.clean:
            level = _level(stretch, rest_seconds)
            if clean_seen and clean_seen % every == 0:
                yield baseline.response(level, settings), stretch.amounts
            baseline, before, clean_seen = Baseline.at(level), 0 * before, clean_seen + 1
            continue
        rows = slice(-min(HOP, len(stretch.times) // 2), None)
        reached = baseline.response(mean_of(stretch.values[rows]), settings)
        constants = np.exp(np.log(settings.time_constants[stretch.amounts > 0]).mean(axis=0))
        elapsed = stretch.times[rows, None] - stretch.start - dead_time
        share = rise(elapsed, constants).mean(axis=0).clip(0.2)
        yield before + (reached - before) / share, stretch.amounts
        before = np.nan_to_num(reached, posinf=0, neginf=0)


def _level(stretch: Stretch, rest_seconds: float) -> Floats:
    return mean_of(rested(stretch, rest_seconds).values[-HOP:])
