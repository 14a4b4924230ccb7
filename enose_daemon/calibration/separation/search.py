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
from enose_daemon.types.progress import Progress

MOST_SOURCES = 16
# Saturation bends one gas's fingerprint by a few degrees over its range.
LEAST_ANGLE = np.radians(10)
# What is never the larger part of a row cannot be told from drift.
LEAST_ROWS_LED = 2

Guess = Callable[[int], Floats | None]


def best_cone(responses: Floats, count: int | None, guess: Guess, progress: Progress) -> Cone:
    """`guess` gives a start for a number of sources. With no `count`, the evidence picks one."""
    cones = [fit_cone(responses, unit(np.nansum(responses, axis=0, keepdims=True)))]
    most = min(MOST_SOURCES + 1, len(responses) // LEAST_ROWS_LED, responses.shape[1] - 1)
    best = cones[0]
    # One too many, less its weakest edge, is often the best start of all.
    while len(cones) < (max(count, min(most, count + 1)) if count else min(most, best.count + 2)):
        progress(f"trying {len(cones) + 1} sources", len(cones) / (2 + (count or best.count)))
        cones.append(_grown(cones[-1], guess))
        cones[-2] = max(cones[-2], _pruned(cones[-1]), key=Cone.evidence)
        best = max(filter(_all_are_gases, cones[:MOST_SOURCES]), key=Cone.evidence)
    return cones[count - 1] if count else best


def _grown(cone: Cone, guess: Guess) -> Cone:
    responses, count = cone.responses, cone.count + 1
    starts = [*one_more(cone), *independent_amounts(responses, count)]
    if (guessed := guess(count)) is not None:
        starts += [guessed, rows_around(responses, guessed)]
    return _best_from(responses, starts)


def _pruned(cone: Cone) -> Cone:
    nearly_inside = np.argsort(_outside(cone))[:2]
    return _best_from(cone.responses, [np.delete(cone.fingerprints, i, 0) for i in nearly_inside])


def _best_from(responses: Floats, starts: list[Floats]) -> Cone:
    best = max((fit_cone(responses, start) for start in starts), key=Cone.evidence)
    longer = settle(best, 2 * ROUNDS)
    return max(best, longer, fit_cone(responses, longer.fingerprints), key=Cone.evidence)


def _outside(cone: Cone) -> list[float]:
    """The sine of each edge's angle to the cone of the others."""
    edges = unit(cone.fingerprints)
    return [nnls(np.delete(edges, i, axis=0).T, edge)[1] for i, edge in enumerate(edges)]


def _all_are_gases(cone: Cone) -> bool:
    if cone.count == 1:
        return True
    parts = cone.amounts * np.linalg.norm(cone.fingerprints, axis=1)
    led = (parts > 0.5 * parts.sum(axis=1, keepdims=True)).sum(axis=0)
    return bool(led.min() >= LEAST_ROWS_LED) and min(_outside(cone)) >= np.sin(LEAST_ANGLE)
