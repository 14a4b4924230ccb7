"""Learning how channels move together, so that a masked one can be estimated from the rest."""

import numpy as np

from enose_daemon.inference.discriminant.filling import fill
from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import Filler

MOST_FACTORS = 24
LEAST_NOISE = 0.01
ROUNDS = 5


def fit_filler(rows: Floats) -> Filler:
    """Probabilistic PCA. Where `rows` has gaps, it alternates between filling them and fitting."""
    known = np.ma.masked_invalid(rows)
    filler = _fit(known.filled(known.mean(axis=0).filled(0)))
    for _ in range(ROUNDS if known.mask.any() else 0):
        filler = _fit(fill(filler, rows))
    return filler


def _fit(rows: Floats) -> Filler:
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    scale = np.where(scale > 1e-12 * np.abs(centre), scale, np.where(centre, np.abs(centre), 1))
    _, singular, directions = np.linalg.svd((rows - centre) / scale, full_matrices=False)
    variances = singular**2 / len(rows)
    count = min(MOST_FACTORS, max(len(variances) - 1, 1), max(len(rows) // 3, 1))
    noise = max(variances[count:].sum() / max(len(centre) - count, 1), LEAST_NOISE**2)
    loadings = directions[:count].T * np.sqrt(np.maximum(variances[:count] - noise, 0))
    return Filler(centre=centre, scale=scale, loadings=loadings, noise=float(np.sqrt(noise)))
