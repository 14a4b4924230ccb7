"""Masked channels, estimated from those that still answer."""

import numpy as np

from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import Filler


def fill(filler: Filler, rows: Floats) -> Floats:
    """Each NaN becomes its expected value, given the rest of its row. Channels are the last axis."""
    flat = rows.reshape(-1, rows.shape[-1]).copy()
    missing = ~np.isfinite(flat)
    damaged = np.flatnonzero(missing.any(axis=1))
    if not len(damaged):
        return rows
    masks, which = np.unique(missing[damaged], axis=0, return_inverse=True)
    for index, mask in enumerate(masks):
        chosen = damaged[which == index]
        seen = filler.loadings[~mask]
        scaled = (flat[chosen][:, ~mask] - filler.centre[~mask]) / filler.scale[~mask]
        precision = seen.T @ seen + filler.noise**2 * np.eye(seen.shape[1])
        expected = scaled @ seen @ np.linalg.solve(precision, filler.loadings[mask].T)
        flat[np.ix_(chosen, mask)] = filler.centre[mask] + filler.scale[mask] * expected
    return flat.reshape(rows.shape)
