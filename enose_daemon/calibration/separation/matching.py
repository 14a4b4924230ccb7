"""Naming a source from a library of known gases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from enose_daemon.calibration.separation.known import KnownGas
from enose_daemon.types.data import Floats

Method = Literal["correlation", "knn"]

THRESHOLD = 0.8  # the top of the range that the thesis's ROC curves found best
NEIGHBOURS = 3


@dataclass(frozen=True)
class Match:
    nearest: str
    correlation: float  # with that gas's mean response


def best_match(fingerprint: Floats, library: Sequence[KnownGas], method: Method) -> Match:
    """By each gas's mean response, or by a vote of the nearest single responses."""
    likeness = {gas.analyte.name: correlation(fingerprint, gas.fingerprint) for gas in library}
    nearest = max(likeness, key=likeness.__getitem__)
    if method == "knn":
        rows = [(correlation(fingerprint, r), g.analyte.name) for g in library for r in g.responses]
        # In a tie, the name that was counted first is the nearer.
        votes = Counter(name for _, name in sorted(rows, reverse=True)[:NEIGHBOURS])
        nearest = votes.most_common(1)[0][0]
    return Match(nearest, likeness[nearest])


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's, over the channels that both have; 0 if either is flat."""
    both = np.isfinite(one) & np.isfinite(other)
    if not both.any() or not np.ptp(one[both]) or not np.ptp(other[both]):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])
