"""ReliefF, as a scoring function for scikit-learn's `SelectPercentile`."""

import numpy as np
from scipy.spatial.distance import cdist

from enose_daemon.types.data import Floats, Ints

MOST_PROBES = 500


def relieff(rows: Floats, labels: Ints, neighbours: int = 5) -> Floats:
    """How much more each feature differs at a row's nearest misses than at its nearest hits."""
    ranges = np.ptp(rows, axis=0)
    rows = rows / np.where(ranges > 0, ranges, 1)
    _, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
    probes = np.random.default_rng(0).permutation(len(rows))[:MOST_PROBES]
    distances = cdist(rows[probes], rows, "cityblock")
    distances[np.arange(len(probes)), probes] = np.inf
    others = np.maximum(len(rows) - counts[numbers[probes]], 1)
    weights = np.zeros(rows.shape[1])
    for number, count in enumerate(counts):
        members = np.flatnonzero(numbers == number)
        # One fewer than the class has, so that no probe is its own hit.
        nearest = distances[:, members].argsort(axis=1)[:, : max(min(neighbours, count - 1), 1)]
        differences = np.abs(rows[members[nearest]] - rows[probes, None]).mean(axis=1)
        weights += np.where(numbers[probes] == number, -1, count / others) @ differences
    return weights / len(probes)
