"""Examples as the fit needs them, and what happened in each that nobody logged."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.forward import ForwardEngine


@dataclass(frozen=True)
class Exposures:
    """Each row has a slot for each of its gases. A dead channel holds 0."""

    responses: Floats  # rows x channels
    live: Floats
    gases: Ints  # rows x slots
    levels: Floats
    used: Floats  # 0 in an empty slot
    membership: Floats  # rows x slots x analytes

    @classmethod
    def of(cls, responses: Floats, amounts: Floats, tops: Floats) -> "Exposures":
        slots = (amounts > 0).sum(axis=1).max(initial=1)
        gases = np.argsort(amounts <= 0, axis=1, kind="stable")[:, :slots]
        shares = np.take_along_axis(amounts / tops, gases, axis=1)
        live, used = np.isfinite(responses), shares > 0
        return cls(
            responses=np.where(live, responses, 0),
            live=live.astype(float),
            gases=gases,
            levels=np.log(np.where(used, shares, 1)),
            used=used.astype(float),
            membership=np.eye(len(tops))[gases] * used[..., None],
        )

    def by_analyte(self, values: Floats) -> Floats:
        """Sum rows x slots x ... into analytes x ..."""
        return np.tensordot(self.membership, values, ([0, 1], [0, 1]))

    def heights(self, engine: ForwardEngine) -> Floats:
        heights, _ = height_and_slope(
            engine.curve, self.levels[..., None], engine.bends[self.gases]
        )
        return heights * self.used[..., None]


@dataclass(frozen=True)
class Hidden:
    """The posterior of each row's gains and ambient change, and the misfit that they leave."""

    gains: Floats  # rows x slots, about 1
    ambient: Floats  # rows x directions
    covariance: Floats  # of both together
    heights: Floats  # rows x slots x channels, with the gains
    residuals: Floats  # rows x channels
    variance: Floats  # of each residual, by the noise model
    doubt: Floats  # the part of that which the hidden values have absorbed
    trust: Floats  # Student's weights, near 0 for an outlier
    cost: float  # minus the log likelihood


def infer_hidden(engine: ForwardEngine, rows: Exposures, before: Hidden | None = None) -> Hidden:
    """One step of reweighted least squares from `before`."""
    slots, tail = rows.gases.shape[1], engine.tail
    heights = rows.heights(engine)
    parts = heights * engine.fingerprints[rows.gases]
    directions = np.broadcast_to(engine.ambient, (len(parts), *engine.ambient.shape))
    design = np.concatenate([parts, directions], axis=1)
    prior = np.ones(design.shape[:2])
    prior[:, :slots] = engine.gain_spread[rows.gases] ** -2.0
    sizes = heights if before is None else heights * before.gains[..., None]
    variance = ((sizes * engine.scatter[rows.gases]) ** 2).sum(axis=1) + engine.floor**2
    misfit = rows.responses - parts.sum(axis=1)
    if before is None:
        trust = _trust(misfit, variance + (design**2 / prior[..., None]).sum(axis=1), tail)
    else:
        trust = before.trust
    weighted = design * (trust * rows.live / variance)[:, None]
    precision = weighted @ design.mT + prior[..., None] * np.eye(prior.shape[1])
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
        ambient=values[:, slots:],
        covariance=covariance,
        heights=heights * gains[..., None],
        residuals=residuals,
        variance=variance,
        doubt=doubt,
        trust=_trust(residuals, variance, tail, doubt) * rows.live,
        cost=float((spread * rows.live).sum() + occam) / 2,
    )


def _trust(residuals: Floats, variance: Floats, tail: float, doubt: Floats | float = 0) -> Floats:
    return (tail + 1) / (tail - 2 + (residuals**2 + doubt) / variance)
