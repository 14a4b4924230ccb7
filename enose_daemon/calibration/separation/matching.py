"""Naming a source from a library of labelled fingerprints."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from enose_daemon.types.data import Floats

Method = Literal["correlation", "knn"]

THRESHOLD = 0.8  # the top of the range that the thesis's ROC curves found best
NEIGHBOURS = 3


@dataclass(frozen=True)
class Match:
    nearest: str
    correlation: float
    accepted: bool


@dataclass(frozen=True)
class Library:
    names: tuple[str, ...]  # one for each row; a name may have many rows
    responses: Floats

    def match(
        self, fingerprint: Floats, method: Method = "correlation", threshold: float = THRESHOLD
    ) -> Match:
        """The best name, accepted if its mean response correlates at `threshold` or more."""
        names = np.array(self.names)
        likeness = {
            name: correlation(fingerprint, _mean(self.responses[names == name]))
            for name in dict.fromkeys(self.names)
        }
        if method == "knn":
            order = np.argsort([-correlation(fingerprint, row) for row in self.responses])
            # In a tie, the name that was counted first is the nearer.
            nearest = Counter(self.names[row] for row in order[:NEIGHBOURS]).most_common(1)[0][0]
        else:
            nearest = max(likeness, key=likeness.__getitem__)
        return Match(nearest, likeness[nearest], likeness[nearest] >= threshold)


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's, over the channels that both have; 0 if either is flat."""
    both = np.isfinite(one) & np.isfinite(other)
    if not both.any() or not np.ptp(one[both]) or not np.ptp(other[both]):
        return 0.0
    return float(np.corrcoef(one[both], other[both])[0, 1])


def _mean(rows: Floats) -> Floats:
    return np.ma.masked_invalid(rows).mean(axis=0).filled(np.nan)
