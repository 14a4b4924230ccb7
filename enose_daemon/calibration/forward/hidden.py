"""What happened in each exposure that nobody logged.

Each gas has a gain. The other hidden values have a standard normal prior: how much the gases
competed, then the change along each sway and each ambient direction.
"""

from dataclasses import dataclass

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.inference.forward.curves import mixed_heights
from enose_daemon.types.data import Floats
from enose_daemon.types.forward import ForwardEngine


@dataclass(frozen=True)
class Hidden:
    """The posterior for each row, and the misfit that it leaves."""

    gains: Floats  # rows x slots, about 1
    gain_variances: Floats
    others: Floats  # rows x values
    covariance: Floats  # of the others
    heights: Floats  # rows x slots x channels, with the gains
    expected: Floats  # rows x channels: the response if nothing hidden had happened
    background: Floats  # what the others add to it
    residuals: Floats
    variance: Floats  # of each residual, by the noise model
    overlap: Floats  # what full coherence adds to the variance
    doubt: Floats  # the part of the variance that the hidden values have absorbed
    trust: Floats  # Student's weights, near 0 for an outlier
    cost: float  # minus the log likelihood


def infer_hidden(engine: ForwardEngine, rows: Exposures, before: Hidden | None = None) -> Hidden:
    """One step of reweighted least squares from `before`."""
    slots, tail = rows.gases.shape[1], engine.tail
    heights, crowded = mixed_heights(engine, rows.gases, rows.levels, rows.used)
    parts = heights * engine.fingerprints[rows.gases]
    expected = parts.sum(axis=1)
    columns = (
        parts,
        (parts * crowded).sum(axis=1, keepdims=True) * engine.competition_spread,
        expected[:, None] * engine.sways,
        np.broadcast_to(engine.ambient, (len(parts), *engine.ambient.shape)),
    )
    design = np.concatenate(columns, axis=1)
    prior = np.ones(design.shape[:2])
    prior[:, :slots] = engine.gain_spread[rows.gases] ** -2.0
    sizes = heights if before is None else heights * before.gains[..., None]
    deviations = sizes * engine.scatter[rows.gases]
    apart = (deviations**2).sum(axis=1)
    overlap = deviations.sum(axis=1) ** 2 - apart
    variance = engine.floor**2 + apart + engine.coherence * overlap
    misfit = rows.responses - expected
    if before is None:
        trust = _trust(misfit**2, variance + (design**2 / prior[..., None]).sum(axis=1), tail)
    else:
        trust = before.trust
    eye = np.eye(design.shape[1])
    weighted = design * (trust * rows.live / variance)[:, None]
    precision = (weighted @ design.mT) * (1 + 1e-12 * eye)
    precision += prior[..., None] * eye
    covariance = np.linalg.inv(precision)
    values = (covariance @ (weighted @ misfit[..., None]))[..., 0]
    values[:, :slots] = np.maximum(values[:, :slots], -0.95)
    residuals = misfit - (values[:, None] @ design)[:, 0]
    doubt = ((covariance @ design) * design).sum(axis=1)
    gains = 1 + values[:, :slots]
    spread = (tail + 1) * np.log1p(residuals**2 / ((tail - 2) * variance)) + np.log(variance)
    occam = (values**2 * prior - np.log(prior)).sum() + np.linalg.slogdet(precision)[1].sum()
    return Hidden(
        gains=gains,
        gain_variances=covariance.diagonal(0, 1, 2)[:, :slots],
        others=values[:, slots:],
        covariance=covariance[:, slots:, slots:],
        heights=heights * gains[..., None],
        expected=expected,
        background=(values[:, None, slots:] @ design[:, slots:])[:, 0],
        residuals=residuals,
        variance=variance,
        overlap=overlap,
        doubt=doubt,
        trust=_trust(residuals**2 + doubt, variance, tail) * rows.live,
        cost=float((spread * rows.live).sum() + occam) / 2,
    )


def _trust(squares: Floats, variance: Floats, tail: float) -> Floats:
    return (tail + 1) / (tail - 2 + squares / variance)
