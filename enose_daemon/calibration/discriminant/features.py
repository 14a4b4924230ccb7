"""Chains that put channels of any unit and range on one footing."""

import numpy as np
from sklearn.preprocessing import StandardScaler

from enose_daemon.calibration.discriminant.export import export
from enose_daemon.inference.discriminant.steps import apply
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import Affine, Chain, Compress, Join, Normalize, Power, Scale

# Exponents outside this range fit the sample a little better, and explode just beyond it.
EXPONENTS = np.linspace(-0.5, 2.5, 31)
ENOUGH_ROWS = 500
SMALL = 0.1
NOISE_FACTOR = 10.0


def standardised(chain: Chain, rows: Floats) -> Chain:
    return chain + export(StandardScaler().fit(apply(chain, rows)))


def compressed(rows: Floats, knee: float) -> Chain:
    """Linear up to `knee` times each column's usual size, and logarithmic above."""
    return standardised((_usual_size(rows, knee), Compress()), rows)


def shaped(rows: Floats, clean: Bools) -> Chain:
    """Each row's direction. Rows as small as the `clean` ones have none, and meet in a point."""
    scale, width = _usual_size(rows, 1), rows.shape[1]
    noise = np.median(np.linalg.norm(apply([scale], rows[clean]), axis=1)) if clean.any() else 0
    floor = Affine(weights=np.zeros((width, 1)), offset=np.array([NOISE_FACTOR * noise + 1e-9]))
    return Join(chains=((scale,), (floor,))), Normalize()


def powered(rows: Floats) -> Chain:
    """Yeo-Johnson. The likeliest exponents come from a grid, for all columns at once."""
    # The transform is all but linear below 1, so columns in small units are scaled up.
    size = _usual_size(rows, 1)
    size = Scale(centre=size.centre, scale=np.where(size.scale < SMALL, SMALL * size.scale, 1))
    sample = apply([size], rows[:: len(rows) // ENOUGH_ROWS + 1])
    stretch = (np.sign(sample) * np.log1p(np.abs(sample))).mean(axis=0)

    def likelihood(exponent: float) -> Floats:
        variance = apply([Power(exponents=np.full(rows.shape[1], exponent))], sample).var(axis=0)
        return exponent * stretch - np.log(variance + np.finfo(float).tiny) / 2

    best = EXPONENTS[np.argmax([likelihood(exponent) for exponent in EXPONENTS], axis=0)]
    return standardised((size, Power(exponents=best)), rows)


def _usual_size(rows: Floats, times: float) -> Scale:
    sizes = np.abs(rows)
    usual = np.maximum(np.median(sizes, axis=0), 0.1 * sizes.mean(axis=0))
    return Scale(centre=np.zeros_like(usual), scale=times * np.where(usual > 0, usual, 1))
