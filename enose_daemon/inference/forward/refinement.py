"""Levenberg-Marquardt on every shortlisted set at once, and the evidence for each."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.objective import Misfit, Objective
from enose_daemon.types.data import Floats, Ints

STEPS = 3
_LONGEST_STEP = 1.0
# Powers of the tails. The upper is the heavier, since leaks do not stop at a calibrated range.
_TAIL_BELOW = 1.5
_TAIL_ABOVE = 1.0
_FAR_ABOVE = 1.0
# Where each level's posterior is sampled, in standard deviations from the fit.
_NODES = np.linspace(-4, 4, 17)


@dataclass(frozen=True)
class Fit:
    """The best set for each pattern."""

    gases: Ints  # patterns x slots
    levels: Floats
    level_variances: Floats
    cost: Floats  # minus the log of the evidence, with the set's prior
    misfit: Misfit
    # Log odds that a gas which this set reads as within its range, or absent, is far above it.
    hidden_leak: Floats


class _LevelPrior:
    """Flat over each gas's calibrated range, with heavy tails. Arrays end in an axis of nodes."""

    def __init__(self, library: Library, gases: Ints) -> None:
        self._lowest = library.lowest[gases][..., None]
        self._blur = 2 * library.blur[gases][..., None] ** 2

    def _outside(self, levels: Floats) -> Floats:
        return levels - np.minimum(np.maximum(levels, self._lowest), 0)

    def density(self, levels: Floats) -> Floats:
        return (1 + self._outside(levels) ** 2 / self._blur) ** -_tail(levels)

    def spring(self, levels: Floats) -> tuple[Floats, Floats]:
        """The stiffness and the stretch of a spring that pulls as the prior does."""
        outside = self._outside(levels[..., None])
        stiffness = 2 * _tail(outside) * (outside != 0) / (self._blur + outside * outside)
        return stiffness[..., 0], outside[..., 0]


def _tail(levels: Floats) -> Floats:
    return np.where(levels > 0, _TAIL_ABOVE, _TAIL_BELOW)


def best_fit(library: Library, batch: Batch, gases: Ints, levels: Floats) -> Fit:
    objective, prior = Objective(library, batch, gases), _LevelPrior(library, gases)
    slots, eye = library.slots, np.eye(library.unknowns)
    point = np.zeros((*gases.shape[:2], library.unknowns))
    point[..., :slots] = levels
    levels, ambient = point[..., :slots], point[..., slots:]
    # The damping is the precision of each unknown's prior, so it binds where the data do not.
    damping = np.ones_like(point)
    damping[..., :slots] = 2 * np.pi / library.widths[gases] ** 2
    misfit = objective.at(point)
    for _ in range(STEPS):
        stiffness, stretch = prior.spring(levels)
        diagonal = damping + np.concatenate([stiffness, np.zeros_like(ambient)], axis=2)
        descent = misfit.descent - np.concatenate([stiffness * stretch, ambient], axis=2)
        system = misfit.curvature * (1 + 1e-9 * eye) + diagonal[..., None] * eye
        step = np.linalg.solve(system, descent[..., None])[..., 0]
        levels += np.minimum(np.maximum(step[..., :slots], -_LONGEST_STEP), _LONGEST_STEP)
        ambient += step[..., slots:]
        misfit = objective.at(point)

    # Laplace's evidence, with each level's factor replaced by a sum over nodes: a weak gas's
    # likelihood is normal in its response, not in its level, and its prior has edges.
    system = misfit.curvature * (1 + 1e-9 * eye) + damping[..., None] * eye
    variances = np.linalg.inv(system).diagonal(0, 2, 3)[..., :slots]
    precision = np.maximum(1 / variances - damping[..., :slots], 0)[..., None]
    offsets = np.sqrt(variances)[..., None] * _NODES
    nodes = levels[..., None] + offsets
    bends, middle = library.mean_bends[gases][..., None], len(_NODES) // 2
    heights, slopes = height_and_slope(library.engine.curve, nodes, bends)
    slopes = np.broadcast_to(slopes, nodes.shape)
    change = (heights / heights[..., middle, None] - 1) / slopes[..., middle, None]
    gained = change * (misfit.descent[..., :slots, None] - precision * change / 2)
    density = np.exp(np.minimum(gained, 4)) * prior.density(nodes)
    total = density.sum(axis=3)
    used = gases < library.count
    mass = total * (_NODES[1] - _NODES[0]) / library.widths[gases]
    cost = (
        misfit.channel_costs.sum(axis=2)
        + ((ambient * ambient).sum(axis=2) + np.linalg.slogdet(system)[1]) / 2
        - np.log(np.where(used, mass, np.sqrt(damping[..., :slots]))).sum(axis=2)
        + library.size_costs[used.sum(axis=2)]
    )
    best = np.arange(len(gases)), cost.argmin(axis=1)
    read_high = np.where(levels[best] > 0, gases[best], -1)[:, None, None]
    leaks = ((levels > _FAR_ABOVE) & (gases[..., None] != read_high).all(axis=3)).any(axis=2)
    density, offsets = density[best] / total[best][..., None], offsets[best]
    mean = (density * offsets).sum(axis=2)
    return Fit(
        gases=gases[best],
        levels=levels[best] + mean,
        level_variances=(density * offsets * offsets).sum(axis=2) - mean * mean,
        cost=cost[best],
        misfit=Misfit(*(part[best] for part in misfit)),
        hidden_leak=cost[best] - np.where(leaks, cost, np.inf).min(axis=1),
    )
