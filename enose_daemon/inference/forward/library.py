"""An engine's parameters, laid out for solving."""

import math

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.forward import ForwardEngine

# Log odds against each gas more in the air, before it is known which.
_GAS_COSTS = np.array([0.0, 1.2, 1.2, 2.2])
# The solver names a gas from about four standard deviations; the rest makes a miss rare.
CLEAR_SIGMAS = 5.5


class Library:
    """Responses are in noise floors. One more row, of zeros, fills the empty slots of a set."""

    def __init__(self, engine: ForwardEngine) -> None:
        self.engine = engine
        self.count, channels = engine.fingerprints.shape
        self.slots = min(len(_GAS_COSTS), self.count, max(channels - 1, 1))
        self.fingerprints = _padded(engine.fingerprints / engine.floor)
        self.variances = _padded((engine.scatter**2 + engine.errors**2) / engine.floor**2)
        self.bends = _padded(engine.bends)
        self.ambient = engine.ambient / engine.floor
        self.unknowns = self.slots + 1 + len(engine.sways) + len(self.ambient)
        tail = engine.tail
        self.peak = math.exp(math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2)) / math.pi**0.5
        # How strongly each channel answers gases in general, and how much that answer varies.
        self.reach = np.sqrt((self.fingerprints[:-1] ** 2).mean(axis=0) + 1)
        self.spread = self.variances[:-1].mean(axis=0) / self.reach**2

        # How far a mixture may be from a sum of fixed columns, as a relative variance.
        bend = np.abs(engine.bends).mean() * (engine.competition + engine.competition_spread)
        self.slack = 0.003 + (0.3 * bend) ** 2

        # The prior of a level is flat over the calibrated range, with heavy tails.
        self.lowest = np.append(np.log(engine.lows / engine.tops), 0)
        self.mean_bends = self.bends.mean(axis=1)
        self.slopes = height_and_slope(engine.curve, self.lowest / 2, self.mean_bends)[1]
        self.blur = np.minimum(np.append(engine.gain_spread, 0) / self.slopes + 0.05, 2)
        self.widths = np.sqrt(8) * self.blur - self.lowest

        # Constants of every solve.
        self.precisions = 2 * np.pi / self.widths**2
        self.one_hot = np.eye(self.count)
        self.eye = np.eye(self.unknowns)
        self.ridge = 1 + 1e-9 * self.eye

        # Minus the log prior of one set of each size.
        sizes = np.arange(1, self.slots + 1)
        more = _GAS_COSTS[: self.slots] + np.log((self.count - sizes + 1) / sizes)
        self.size_costs = np.append(0, (more + engine.mixture_cost * (sizes > 1)).cumsum())

    def slope_at(self, gas: int, level: float) -> float:
        """How fast the log of a gas's response grows with its level."""
        slope = height_and_slope(self.engine.curve, np.array(level), self.mean_bends[gas])[1]
        return float(slope)

    def unseen_by(self, live: Floats) -> Ints:
        """The gases that only the other channels could have shown."""
        signals = self.fingerprints**2 * np.exp(2 * self.slopes * self.lowest)[:, None]
        left = signals @ live
        return np.flatnonzero((left < CLEAR_SIGMAS**2) & (left < 0.05 * signals.sum(axis=1)))


def _padded(rows: Floats) -> Floats:
    return np.vstack([rows, np.zeros(rows.shape[1])])
