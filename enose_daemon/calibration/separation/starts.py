"""First guesses at the edges. No one kind of guess is good on every table."""

from collections.abc import Iterator

import numpy as np

from enose_daemon.calibration.separation.cone import MOST_DRIFTS, Cone
from enose_daemon.calibration.separation.fica import fast_ica
from enose_daemon.types.data import Floats

NEIGHBOURS = 5


def one_more(cone: Cone) -> Iterator[Floats]:
    """The cone's edges, with the rows that fit worst or either end of the main misfit."""
    values = np.nan_to_num(cone.responses)
    sizes = np.linalg.norm(values, axis=1, keepdims=True)
    misfit = np.nan_to_num(cone.responses - cone.amounts @ cone.fingerprints)
    # Rows of clean air fit nothing, and must not look like a new gas.
    misfit /= sizes + 0.2 * np.median(sizes) + 1e-12
    along = np.linalg.svd(misfit, full_matrices=False)[0][:, 0]
    for key in (-np.linalg.norm(misfit, axis=1), along, -along):
        rows = values[np.argsort(key)[: _few(len(values))]]
        yield np.r_[cone.fingerprints, unit(rows).mean(axis=0, keepdims=True)]


def independent_amounts(responses: Floats, count: int) -> Iterator[Floats]:
    """ICA across rows. Drift averages zero, so gases are the components with the largest means."""
    values = np.nan_to_num(responses)
    rank = np.linalg.matrix_rank(values - values.mean(axis=0))
    for size in range(count, min(count + MOST_DRIFTS, rank) + 1):
        for contrast in ("logcosh", _skewness):
            if ica := fast_ica(values, size, contrast):
                means = ica.components_ @ values.mean(axis=0)
                yield (ica.mixing_ * means).T[np.argsort(-np.abs(means))[:count]]


def rows_around(responses: Floats, guesses: Floats) -> Floats:
    """The mean of the rows nearest each guess. An edge moves outward readily, but not inward."""
    directions = unit(np.nan_to_num(responses))
    nearest = np.argsort(-guesses @ directions.T, axis=1)[:, : _few(len(directions))]
    return directions[nearest].mean(axis=1)


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-300)


def _skewness(values: Floats) -> tuple[Floats, Floats]:
    return values**2, 2 * values.mean(axis=-1)


def _few(rows: int) -> int:
    return max(1, min(NEIGHBOURS, rows // 4))
