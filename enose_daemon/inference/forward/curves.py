"""How a response grows with the amount of gas.

A *level* is the log of an amount over the top of its range. Every curve is 1 at level 0.
"""

import numpy as np

from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.forward import Curve, ForwardEngine

# Within these, each curve rises all the way through its range.
BEND_LIMITS: dict[Curve, tuple[float, float]] = {
    "saturating": (0.0, 0.99),
    "power": (-1.0, 0.9),
    "quadratic": (-0.9, 0.9),
}


def height_and_slope(curve: Curve, levels: Floats, bends: Floats) -> tuple[Floats, Floats]:
    """The curve, and the derivative of its log by the level."""
    if curve == "power":
        return np.exp(levels * (1 - bends)), 1 - bends
    share = np.exp(levels)
    if curve == "saturating":
        unfilled = 1 / (1 + bends * (share - 1))
        return share * unfilled, (1 - bends) * unfilled
    # A parabola would turn back, so past the range it goes on in proportion.
    lift = 1 + bends * np.maximum(1 - share, 0)
    return share * lift, 1 - bends * (share * (share <= 1)) / lift


def bend_effect(curve: Curve, levels: Floats, bends: Floats) -> Floats:
    """The derivative of the curve's log by its bend."""
    if curve == "power":
        return -levels * np.ones_like(bends)
    room = 1 - np.exp(levels)
    if curve == "saturating":
        return room / (1 - bends * room)
    room = np.maximum(room, 0)
    return room / (1 + bends * room)


def crowding(curve: Curve, parts: Floats, slopes: Floats) -> Floats:
    """The log of what is left of each gas's response when gases compete for the same sites.

    `parts` are their responses alone, with the gases along the first axis.
    """
    if curve == "power":
        # The power law applies to the sum of what each gas deposits.
        sizes = np.abs(parts) + 1e-30
        deposits = np.log(sizes / sizes.sum(axis=0)) / slopes
        return (1 - slopes) * (deposits - np.log(np.exp(deposits).sum(axis=0)))
    # Langmuir's isotherm for mixtures.
    filled = np.maximum(1 / slopes - 1, 0) * (parts != 0)
    return -np.log1p(slopes * (filled.sum(axis=0) - filled))


def mixed_heights(
    engine: ForwardEngine, gases: Ints, levels: Floats, present: Floats
) -> tuple[Floats, Floats]:
    """The curves of gases that are in the air together, and their crowding."""
    heights, slopes = height_and_slope(engine.curve, levels[..., None], engine.bends[gases])
    heights = heights * present[..., None]
    parts = heights * engine.fingerprints[gases]
    by_gas = (np.moveaxis(each, -2, 0) for each in np.broadcast_arrays(parts, slopes))
    crowded = np.moveaxis(crowding(engine.curve, *by_gas), 0, -2)
    return heights * np.exp(engine.competition * crowded), crowded


def expected_response(engine: ForwardEngine, amounts: Floats) -> Floats:
    """Each channel's steady response to `amounts`, whose last axis is the analytes."""
    return (_heights(engine, amounts) * engine.fingerprints).sum(axis=-2)


def _heights(engine: ForwardEngine, amounts: Floats) -> Floats:
    shares = amounts / engine.tops
    levels = np.log(np.where(shares > 0, shares, 1))
    return mixed_heights(engine, np.arange(len(engine.tops)), levels, np.sign(shares))[0]
