"""Masked channels, estimated from those that still answer."""

import numpy as np

from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import Filler

WILD = 8.0  # standard deviations
LARGEST = 1e9  # times a channel's usual spread; keeps the squares of a wild value finite


def bounded(filler: Filler, rows: Floats) -> Floats:
    largest = np.abs(filler.centre) + LARGEST * filler.scale
    return np.where(np.isinf(rows), np.nan, rows.clip(-largest, largest))


def fill(filler: Filler, rows: Floats) -> Floats:
    """Each NaN becomes its expected value, given the other channels along the last axis."""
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


def wild_channels(filler: Filler, response: Floats, most: int) -> Bools:
    """Up to `most` channels that disagree with what all the others say of them."""
    response, wild = bounded(filler, response), np.zeros(len(response), dtype=bool)
    for _ in range(most):
        live = np.flatnonzero(np.isfinite(response) & ~wild)
        loadings = filler.loadings[live]
        scaled = (response[live] - filler.centre[live]) / filler.scale[live]
        precision = loadings.T @ loadings + filler.noise**2 * np.eye(loadings.shape[1])
        gains = np.linalg.solve(precision, loadings.T).T
        freedom = np.maximum(1 - (gains * loadings).sum(axis=1), 1e-9)
        surprise = np.abs(scaled - gains @ (scaled @ loadings)) / np.sqrt(freedom)
        if surprise.max() < WILD * filler.noise:
            break
        wild[live[surprise.argmax()]] = True
    return wild


def strength(filler: Filler, responses: Floats) -> Floats:
    """The root mean square of each response, with every channel on the same scale."""
    return np.sqrt(np.mean((responses / np.hypot(filler.centre, filler.scale)) ** 2, axis=-1))
