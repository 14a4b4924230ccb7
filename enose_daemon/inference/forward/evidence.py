"""The evidence for each fitted set of gases, and the set that has the most."""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.objective import Misfit
from enose_daemon.inference.forward.refinement import Refined
from enose_daemon.types.data import Floats, Ints

# Where each level's posterior is sampled, in standard deviations from the fit.
_NODES = np.linspace(-3.5, 3.5, 11)[:, None, None, None]
_MIDDLE = len(_NODES) // 2
_SPACING = float(np.ptp(_NODES)) / (len(_NODES) - 1)
# The level from which a curve is more guessed than measured.
FAR_ABOVE = 1.0
# A change of the channels' gains by this share is no misfit, however precise the calibration was.
_HARMLESS_CHANGE = 0.03
_MOST_SQUARED = 16.0  # so that one failing channel is not taken for an aged array


class Sets(NamedTuple):
    """Every set that was fitted. Each is patterns x sets x ..."""

    gases: Ints
    levels: Floats
    level_variances: Floats
    probabilities: Floats


class Fit(NamedTuple):
    """The best set for each pattern."""

    gases: Ints  # patterns x slots
    levels: Floats
    level_variances: Floats
    trust: Floats  # patterns x channels: the chance that a channel is live and not wild
    channel_costs: Floats
    # Minus the log of the greatest evidence, with its set's prior, to set against a stranger's.
    cost: Floats
    # Log odds that a gas which this set reads as within its range, or absent, is far above it.
    hidden_leak: Floats
    # Log odds of this set against the best of one gas or none.
    lead_over_single: Floats
    residual: Floats  # the root mean square over the channels, in standard deviations
    sets: Sets


def best_fit(library: Library, refined: Refined, rise_costs: Floats | None = None) -> Fit:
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
    prior_costs = prior.cost(nodes)
    density = np.exp(np.minimum(gain, 4) - prior_costs)
    total, used = density.sum(axis=0), gases < library.count
    mass = np.where(used, total * _SPACING / library.widths[gases], damping[..., :slots] ** 0.5)
    sizes = used.sum(axis=2)
    cost = cost + np.linalg.slogdet(system)[1] / 2 - np.log(mass).sum(axis=2)
    cost += library.size_costs[sizes]

    least = cost.min(axis=1)
    probabilities = _probabilities(cost - least[:, None], sizes, rise_costs)
    best = np.arange(len(gases)), probabilities.argmax(axis=1)
    chances = density / total
    mean = (chances * offsets).sum(axis=0)
    sets = Sets(gases, levels + mean, (chances * (offsets - mean) ** 2).sum(axis=0), probabilities)
    gases_found, levels_found = gases[best], levels[best]
    # A stranger pays nothing for being faint, so neither does the best set or any one gas.
    faintness = (prior_costs[_MIDDLE] * (levels < 0) * used).sum(axis=2)
    faintness *= (sizes < 2) | (cost == least[:, None])
    read_high = np.where(levels_found > 0, gases_found, -1)[:, None, None]
    leaks = ((levels > FAR_ABOVE) & (gases[..., None] != read_high).all(axis=3)).any(axis=2)
    return Fit(
        gases=gases_found,
        levels=sets.levels[best],
        level_variances=sets.level_variances[best],
        trust=misfit.trust[best],
        channel_costs=channel_costs[best],
        cost=(cost - faintness).min(axis=1),
        hidden_leak=least - cost.min(axis=1, where=leaks, initial=np.inf),
        lead_over_single=cost.min(axis=1, where=sizes < 2, initial=np.inf) - least,
        residual=_residual(misfit, best),
        sets=sets,
    )


def _probabilities(cost: Floats, sizes: Ints, rise_costs: Floats | None) -> Floats:
    """The rise shifts probability between sets of gases, and none to or from clean air."""
    odds = np.exp(-cost)
    odds[:, 1:] *= sizes[:, 1:] > 0  # a short list is filled up with copies of clean air
    if rise_costs is not None:
        before = odds[:, 1:].sum(axis=1, keepdims=True)
        odds[:, 1:] *= np.exp(-rise_costs[:, 1:])
        odds[:, 1:] *= before / (odds[:, 1:].sum(axis=1, keepdims=True) + 1e-300)
    return odds / (odds.sum(axis=1, keepdims=True) + 1e-300)


def _residual(misfit: Misfit, best: tuple[Ints, Ints]) -> Floats:
    variance = misfit.variance[best] + (_HARMLESS_CHANGE * misfit.explained[best]) ** 2
    squared = np.minimum(misfit.residuals[best] ** 2 / variance, _MOST_SQUARED)
    trust = misfit.trust[best]
    return np.sqrt(np.vecdot(squared, trust) / (trust.sum(axis=1) + 1e-9))
