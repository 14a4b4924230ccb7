"""The cone with the best evidence, grown one source at a time."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls

from enose_daemon.calibration.separation.cone import ROUNDS, Cone, fit_cone, settle
from enose_daemon.calibration.separation.starts import (
    independent_amounts,
    one_more,
    rows_around,
    unit,
)
from enose_daemon.types.data import Floats

MOST_SOURCES = 16
# Saturation bends one gas's fingerprint by a few degrees over its range.
LEAST_ANGLE = np.radians(10)
# What is never the larger part of a row cannot be told from drift.
LEAST_ROWS_LED = 2

Guess = Callable[[int], Floats | None]
Progress = Callable[[str, float], None]


def best_cone(responses: Floats, count: int | None, guess: Guess, progress: Progress) -> Cone:
    """`guess` gives a start for a number of sources. With no `count`, the evidence picks one."""
    best = cone = fit_cone(responses, unit(np.nansum(responses, axis=0, keepdims=True)))
    most = min(MOST_SOURCES, len(responses) // LEAST_ROWS_LED, responses.shape[1] - 1)
    while cone.count < (count or min(most, best.count + 2)):
        progress(f"trying {cone.count + 1} sources", cone.count / (count or best.count + 2))
        cone = _grown(cone, guess)
        if count or (cone.evidence() > best.evidence() and _all_are_gases(cone)):
            best = cone
    return best


def _grown(cone: Cone, guess: Guess) -> Cone:
    responses, count = cone.responses, cone.count + 1
    starts = [*one_more(cone), *independent_amounts(responses, count)]
    if (guessed := guess(count)) is not None:
        starts += [guessed, rows_around(responses, guessed)]
    best = max((fit_cone(responses, start) for start in starts), key=Cone.evidence)
    longer = settle(best, 2 * ROUNDS)
    return max(best, longer, fit_cone(responses, longer.fingerprints), key=Cone.evidence)


def _all_are_gases(cone: Cone) -> bool:
    parts = cone.amounts * np.linalg.norm(cone.fingerprints, axis=1)
    led = (parts > 0.5 * parts.sum(axis=1, keepdims=True)).sum(axis=0)
    edges = unit(cone.fingerprints)
    outside = (nnls(np.delete(edges, i, axis=0).T, edge)[1] for i, edge in enumerate(edges))
    return bool(led.min() >= LEAST_ROWS_LED) and min(outside) >= np.sin(LEAST_ANGLE)
