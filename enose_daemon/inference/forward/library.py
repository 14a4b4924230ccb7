"""An engine's parameters, laid out for solving."""

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine

MOST_GASES = 4
# Log odds against each gas more in the air, before it is known which.
_FIRST_GAS_COST = 1.5
_NEXT_GAS_COST = 0.7


class Library:
    """Responses are in noise floors. One more row, of zeros, fills the empty slots of a set."""

    def __init__(self, engine: ForwardEngine) -> None:
        self.engine = engine
        self.count, channels = engine.fingerprints.shape
        self.slots = min(MOST_GASES, self.count, max(channels - 1, 1))
        self.fingerprints = _padded(engine.fingerprints / engine.floor)
        self.variances = _padded((engine.scatter**2 + engine.errors**2) / engine.floor**2)
        self.bends = _padded(engine.bends)
        self.ambient = engine.ambient / engine.floor
        # How strongly each channel answers gases in general, and how much that answer varies.
        self.reach = np.sqrt((self.fingerprints[:-1] ** 2).mean(axis=0) + 1)
        self.spread = self.variances[:-1].mean(axis=0) / self.reach**2

        # The prior of a level is flat over the calibrated range, with heavy tails.
        lowest = np.log(engine.lows / engine.tops)
        slopes = height_and_slope(engine.curve, lowest[:, None] / 2, engine.bends)[1]
        self.slopes = np.append(slopes.mean(axis=1), 1)
        self.blur = np.append(engine.gain_spread, 0) / self.slopes + 0.05
        self.centres = np.append(lowest / 2, 0)
        self.half_widths = np.append(-lowest / 2, 0)
        self.widths = 2 * self.half_widths + 2 * self.blur

        sizes = np.arange(1, self.slots + 1)
        more = _NEXT_GAS_COST + np.log((self.count - sizes + 1) / sizes)
        self.size_costs = np.append(0, _FIRST_GAS_COST - _NEXT_GAS_COST + more.cumsum())


def _padded(rows: Floats) -> Floats:
    return np.vstack([rows, np.zeros(rows.shape[1])])
