"""How fast a response rose, as evidence between gases whose steady patterns are alike.

Gas that arrives gradually slows every channel alike, and nothing makes channels faster than they
are. So a fast rise speaks clearly against a slow gas, and a slow rise only mildly for it.
"""

from collections.abc import Sequence

import numpy as np

from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.pattern import Pattern

# Standard deviations of the log of a time constant, between calibration and a later exposure.
_OWN_SPREAD = 0.25
_SHARED_SPREAD = 0.1
_SUDDEN_CHANCE = 0.5
_GRADUAL_DENSITY = 0.5  # of the log of how much a gradual arrival slows the rise
_MOST_COST = 3.0  # in log odds: the rise settles a near tie, and cannot overrule the pattern


def rise_costs(
    library: Library, patterns: Sequence[Pattern], gases: Ints, levels: Floats
) -> Floats | None:
    """Minus the log likelihood of the rise, for patterns x sets. None if no pattern shows one."""
    taus = library.engine.time_constants
    rises = {row: each.rise for row, each in enumerate(patterns) if each.rise is not None}
    if taus is None or not rises:
        return None
    logs = np.vstack([np.log(taus), np.zeros(taus.shape[1])])
    costs = np.zeros(gases.shape[:2])
    for row, (seen, errors) in rises.items():
        sizes = np.exp(library.slopes[gases[row]] * levels[row])
        parts = np.abs(library.fingerprints[gases[row]]) * sizes[..., None]
        expected = (parts * logs[gases[row]]).sum(axis=1) / (parts.sum(axis=1) + 1e-300)
        known = np.isfinite(seen)
        if known.any():
            cost = _cost(seen[known] - expected[:, known], errors[known])
            has_gas = (gases[row] < library.count).any(axis=1)
            costs[row] = np.minimum(cost - cost[has_gas].min(initial=np.inf), _MOST_COST).clip(0)
    return costs


def _cost(slower: Floats, errors: Floats) -> Floats:
    """`slower` is sets x channels: the log of the time constant seen, over that expected."""
    weights = 1 / (errors**2 + _OWN_SPREAD**2)
    shared = slower @ weights / weights.sum()
    own = 2 * np.log1p((slower - shared[:, None]) ** 2 * weights / 4).sum(axis=1)
    spread = np.sqrt(_SHARED_SPREAD**2 + 1 / weights.sum())
    sudden = np.exp(-((shared / spread) ** 2) / 2) / (spread * np.sqrt(2 * np.pi))
    gradual = _GRADUAL_DENSITY * (1 + np.tanh(shared / spread)) / 2
    return own - np.log(_SUDDEN_CHANCE * sudden + (1 - _SUDDEN_CHANCE) * gradual + 1e-3)
