"""The noise model, learned from what the curves leave unexplained.

A channel's variance is its floor, plus for each gas a share of the response: the product of a
factor for the gas and a factor for the channel.
"""

import math
from dataclasses import dataclass

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.hidden import Hidden
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine

UNKNOWN_COHERENCE = 0.5
_TAILS = (4.0, 5.0, 6.0, 8.0, 11.0, 16.0, 30.0)
# Each estimate is drawn toward that of its peers as if by so many more exposures.
_PEERS = 6.0
_CAUTION = 3.0
_LEAST_VARIANCE = 1e-8


@dataclass(frozen=True)
class Shares:
    """Relative variances."""

    of_gas: Floats
    of_channel: Floats
    # A channel that hardly answers a gas still varies by this share of a typical answer.
    crosstalk: float = 0.01

    def parts(self, fingerprints: Floats) -> tuple[Floats, Floats]:
        share, squares = np.outer(self.of_gas, self.of_channel), fingerprints**2
        return share * squares, share * self.crosstalk * squares.mean(axis=1, keepdims=True)

    def scatter(self, fingerprints: Floats) -> Floats:
        return np.sqrt(np.add(*self.parts(fingerprints)))


def step_noise(
    engine: ForwardEngine, shares: Shares, rows: Exposures, hidden: Hidden, leverage: Floats
) -> tuple[ForwardEngine, Shares]:
    """Scale each part of the variance by how far the residuals that it governs exceed it."""
    absorbed = leverage + hidden.trust * hidden.doubt / hidden.variance
    freedom = np.clip(1 - absorbed, 0, 1) * rows.live / hidden.variance
    seen = hidden.trust * (hidden.residuals / hidden.variance) ** 2
    coherence = _coherence(engine.coherence, hidden, seen, freedom)
    floor = engine.floor**2
    floor = _rescaled(floor, floor * seen.sum(axis=0), floor * freedom.sum(axis=0), _PEERS / 3)
    seen, freedom = (rows.by_analyte(hidden.heights**2 * x[:, None]) for x in (seen, freedom))
    own, stray = shares.parts(engine.fingerprints)
    whole = own + stray
    of_gas = _rescaled(shares.of_gas, (whole * seen).sum(1), (whole * freedom).sum(1), _PEERS)
    seen = seen * (shares.of_gas / of_gas)[:, None]
    of_channel = _rescaled(
        shares.of_channel, (whole * seen).sum(0), (whole * freedom).sum(0), _PEERS
    )
    seen = seen * shares.of_channel / of_channel
    excess = ((stray * seen).sum() + 1) / ((stray * freedom).sum() + 1)
    shares = Shares(of_gas, of_channel, float(np.clip(shares.crosstalk * excess**2, 1e-4, 10)))
    update = {
        "floor": np.sqrt(floor),
        "coherence": coherence,
        "scatter": shares.scatter(engine.fingerprints),
    }
    return engine.model_copy(update=update), shares


def cautious_floor(engine: ForwardEngine, rows: Exposures, hidden: Hidden) -> Floats:
    """The floor, widened for how few exposures were weak enough to show it."""
    weak = (rows.live * engine.floor**2 / hidden.variance).sum(axis=0)
    spare = weak * max(1 - len(engine.tops) / len(rows.live), 0)
    return engine.floor * np.sqrt(1 + _CAUTION * (len(engine.ambient) + 1) / (spare + 2))


def likeliest_tail(rows: Exposures, hidden: Hidden) -> float:
    squares = (hidden.residuals**2 / hidden.variance)[rows.live > 0]

    def cost(tail: float) -> float:
        # Each tail at its best scale, or the present one would always win.
        scale = squares.mean() + _LEAST_VARIANCE
        for _ in range(8):
            scale = ((tail + 1) * squares / (tail + squares / scale)).mean() + _LEAST_VARIANCE
        peak = math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2) - math.log(tail * scale) / 2
        return (tail + 1) / 2 * np.log1p(squares / (tail * scale)).mean() - peak

    return min(_TAILS, key=cost)


def _coherence(coherence: float, hidden: Hidden, seen: Floats, freedom: Floats) -> float:
    """One step of Fisher's scoring. With no mixture to learn from, it stays halfway."""
    prior = UNKNOWN_COHERENCE**-2
    pull = (hidden.overlap * (seen - freedom)).sum() / 2 + prior * (UNKNOWN_COHERENCE - coherence)
    precision = (hidden.overlap**2 * freedom / hidden.variance).sum() / 2 + prior
    return float(np.clip(coherence + pull / precision, 0, 1))


def _rescaled(variances: Floats, seen: Floats, freedom: Floats, peers: float) -> Floats:
    typical = np.exp(np.average(np.log(variances), weights=freedom + 1e-9))
    typical *= (seen.sum() + 1) / (freedom.sum() + 1)
    pooled = (variances * seen + peers * typical) / (freedom + peers)
    return np.maximum(pooled, _LEAST_VARIANCE)
