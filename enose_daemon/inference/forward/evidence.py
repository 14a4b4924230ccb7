"""The evidence for each fitted set of gases, and the set that has the most."""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.refinement import Refined
from enose_daemon.types.data import Floats, Ints

# Where each level's posterior is sampled, in standard deviations from the fit.
_NODES = np.linspace(-3.5, 3.5, 11)[:, None, None, None]
_MIDDLE = len(_NODES) // 2
_SPACING = float(np.ptp(_NODES)) / (len(_NODES) - 1)
# The level from which a curve is more guessed than measured.
FAR_ABOVE = 1.0


class Fit(NamedTuple):
    """The best set for each pattern."""

    gases: Ints  # patterns x slots
    levels: Floats
    level_variances: Floats
    trust: Floats  # patterns x channels: the chance that a channel is live and not wild
    channel_costs: Floats
    cost: Floats  # minus the log of the evidence, with the set's prior
    # Log odds that a gas which this set reads as within its range, or absent, is far above it.
    hidden_leak: Floats
    # Log odds of this set against the best of one gas or none.
    lead_over_single: Floats


def best_fit(library: Library, refined: Refined) -> Fit:
    """By Laplace's method, with each level's factor replaced by a sum over nodes.

    A weak gas's likelihood is normal in its response, not in its level, and its prior has edges.
    """
    gases, levels, cost, channel_costs, misfit, damping, prior = refined
    slots, tail = library.slots, library.engine.tail
    fisher = misfit.curvature * (library.ridge * (tail + 1) / (tail + 3))
    system = fisher + damping[..., None] * library.eye
    variances = np.linalg.inv(system).diagonal(0, 2, 3)[..., :slots]
    precision = np.maximum(1 / variances - damping[..., :slots], 0)
    offsets = np.sqrt(variances) * _NODES
    nodes = levels + offsets
    heights, slopes = height_and_slope(library.engine.curve, nodes, library.mean_bends[gases])
    change = (heights / heights[_MIDDLE] - 1) / np.broadcast_to(slopes, nodes.shape)[_MIDDLE]
    # At the fit, the likelihood pulls as hard as the prior does, the other way.
    stiffness, stretch = prior.spring(levels)
    gain = change * (stiffness * stretch - precision * change / 2)
    density = np.exp(np.minimum(gain, 4) - prior.cost(nodes))
    total, used = density.sum(axis=0), gases < library.count
    mass = np.where(used, total * _SPACING / library.widths[gases], damping[..., :slots] ** 0.5)
    sizes = used.sum(axis=2)
    cost = cost + np.linalg.slogdet(system)[1] / 2 - np.log(mass).sum(axis=2)
    cost += library.size_costs[sizes]

    best = np.arange(len(gases)), cost.argmin(axis=1)
    chances, offsets = density[:, *best] / total[best], offsets[:, *best]
    mean = (chances * offsets).sum(axis=0)
    gases_found, levels_found, least = gases[best], levels[best], cost[best]
    read_high = np.where(levels_found > 0, gases_found, -1)[:, None, None]
    leaks = ((levels > FAR_ABOVE) & (gases[..., None] != read_high).all(axis=3)).any(axis=2)
    return Fit(
        gases=gases_found,
        levels=levels_found + mean,
        level_variances=(chances * (offsets - mean) ** 2).sum(axis=0),
        trust=misfit.trust[best],
        channel_costs=channel_costs[best],
        cost=least,
        hidden_leak=least - cost.min(axis=1, where=leaks, initial=np.inf),
        lead_over_single=cost.min(axis=1, where=sizes < 2, initial=np.inf) - least,
    )
