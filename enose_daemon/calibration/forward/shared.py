"""The variation that channels have in common, learned from the hidden values of all rows."""

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.hidden import Hidden
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine

# What is assumed until the exposures say otherwise, and how many exposures that is worth.
USUAL_GAIN_SPREAD = 0.1
_USUAL_WEIGHT = 1.0
# Each gas's spread is drawn toward that of all gases as if by so many more exposures.
_GAIN_PEERS = 30.0
# With no mixture to learn from, anything from none to full competition may hold.
UNKNOWN_COMPETITION = 0.5
_LEAST_COMPETITION_SPREAD = 0.15
_MOST_DIRECTIONS = 3


def leading_ambient(engine: ForwardEngine, hidden: Hidden) -> Floats:
    """A start for the ambient directions: what the residuals of weak exposures share."""
    carrier = np.broadcast_to(engine.floor, hidden.residuals.shape)
    return _leading(hidden, carrier, len(carrier) // 8)[0] * engine.floor


def distinct_ambient(engine: ForwardEngine) -> Floats:
    """Without the directions that hardly rise above the floor: each slows every solve."""
    _, sizes, directions = np.linalg.svd(engine.ambient / engine.floor, full_matrices=False)
    return (sizes[:, None] * directions * engine.floor)[sizes > 1.5]


def leading_sways(engine: ForwardEngine, hidden: Hidden) -> Floats:
    """A start for the sways: what those of strong exposures share beyond chance, if anything."""
    squares = (engine.fingerprints**2).sum(axis=0) + 1e-12
    share = np.sqrt((engine.scatter**2).sum(axis=0) / squares)
    sways, excess = _leading(hidden, hidden.expected * share, len(hidden.residuals) // 16)
    return (sways * share)[excess > 1.3]


def step_shared(engine: ForwardEngine, rows: Exposures, hidden: Hidden) -> ForwardEngine:
    split = 1 + len(engine.sways)
    sways = _factors(engine.sways, hidden, slice(1, split), hidden.expected, 1.0)
    everywhere = np.ones_like(hidden.expected)
    ambient = _factors(engine.ambient, hidden, slice(split, None), everywhere, 3 * engine.floor)
    update = {
        "sways": sways,
        "ambient": ambient,
        "gain_spread": _gain_spread(engine, rows, hidden),
    }
    return engine.model_copy(update=update | _competition(engine, hidden))


def _leading(hidden: Hidden, carrier: Floats, most: int) -> tuple[Floats, Floats]:
    """Principal directions of the residuals over `carrier`, and how far each exceeds chance."""
    count = min(most, _MOST_DIRECTIONS, (carrier.shape[1] + 2) // 6)
    clarity = carrier**2 / hidden.variance
    weighted = hidden.residuals * np.sqrt(hidden.trust) * carrier / hidden.variance
    _, sizes, directions = np.linalg.svd(weighted, full_matrices=False)
    squares = weighted**2
    chance = np.sqrt(np.median(squares.sum(axis=0))) + np.sqrt(
        np.quantile(squares.sum(axis=1), 0.8)
    )
    worth = (clarity.mean(axis=1) ** 2).sum() + 1
    return directions[:count] * sizes[:count, None] / np.sqrt(worth), sizes[:count] / (
        chance + 1e-12
    )


def _factors(
    directions: Floats, hidden: Hidden, which: slice, carrier: Floats, largest: Floats | float
) -> Floats:
    """One step of factor analysis, where each direction acts in proportion to `carrier`."""
    values = hidden.others[:, which]
    moments = hidden.covariance[:, which, which] + values[..., None] * values[:, None]
    weights = hidden.trust * carrier / hidden.variance
    normal = np.tensordot(weights * carrier, moments, (0, 0))
    normal += np.eye(len(directions)) / np.reshape(largest, (-1, 1, 1)) ** 2
    target = (weights * (hidden.residuals + values @ directions * carrier)).T @ values
    solved = np.linalg.solve(normal, target[..., None])[..., 0].T
    # Rescaled so that the hidden values have unit variance, which speeds the fit greatly.
    return np.linalg.cholesky(moments.mean(axis=0)).T @ solved


def _gain_spread(engine: ForwardEngine, rows: Exposures, hidden: Hidden) -> Floats:
    learned = rows.by_analyte(1 - hidden.gain_variances / engine.gain_spread[rows.gases] ** 2)
    # The curves take up the mean of each gas's gains, and some of their trend.
    freedom = learned * np.maximum(1 - 1.5 / np.maximum(engine.exposures, 1), 0)
    squares = rows.by_analyte((hidden.gains - 1) ** 2)
    usual = _USUAL_WEIGHT * USUAL_GAIN_SPREAD**2
    typical = (squares.sum() + usual) / (freedom.sum() + _USUAL_WEIGHT)
    return np.sqrt((squares + _GAIN_PEERS * typical) / (freedom + _GAIN_PEERS))


def _competition(engine: ForwardEngine, hidden: Hidden) -> dict[str, float]:
    spread, prior = engine.competition_spread, UNKNOWN_COMPETITION**-2
    precision = (1 - hidden.covariance[:, 0, 0]).sum() / spread**2 + prior
    pull = hidden.others[:, 0].sum() / spread + prior * (UNKNOWN_COMPETITION - engine.competition)
    return {
        "competition": float(np.clip(engine.competition + pull / precision, 0, 1.5)),
        "competition_spread": float(np.sqrt(_LEAST_COMPETITION_SPREAD**2 + 1 / precision)),
    }
