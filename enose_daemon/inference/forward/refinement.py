"""Levenberg-Marquardt on every shortlisted set of gases at once."""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.objective import Misfit, Objective
from enose_daemon.inference.forward.prior import LevelPrior
from enose_daemon.types.data import Floats, Ints

# One step for each. Early steps allow for a misfit of this many times the library's slack, or
# Student's t would take the channels of a rough start for outliers and crawl.
_SLACKS = (3.0, 0.1, 0.0)


class Refined(NamedTuple):
    """Each is patterns x sets x ..."""

    gases: Ints
    levels: Floats
    cost: Floats  # minus the log likelihood, with the prior of every unknown but the levels
    channel_costs: Floats
    misfit: Misfit  # before the last step
    damping: Floats
    prior: LevelPrior


def refine(library: Library, batch: Batch, gases: Ints, levels: Floats) -> Refined:
    objective, prior = Objective(library, batch, gases), LevelPrior(library, gases)
    slots = library.slots
    point = np.zeros((*gases.shape[:2], library.unknowns))
    point[..., :slots] = levels
    levels, others = point[..., :slots], point[..., slots:]
    # The damping is the precision of each unknown's prior, so it binds where the data do not.
    damping = np.ones_like(point)
    damping[..., :slots] = library.precisions[gases]
    stiffness, stretch = np.zeros_like(point), np.empty_like(point)
    for slack in _SLACKS:
        misfit = objective.at(point, slack * library.slack)
        stiffness[..., :slots], outside = prior.spring(levels)
        stretch[..., :slots], stretch[..., slots:] = stiffness[..., :slots] * outside, others
        system = misfit.curvature * library.ridge + (damping + stiffness)[..., None] * library.eye
        step = np.linalg.solve(system, (misfit.descent - stretch)[..., None])[..., 0]
        change = step[..., :slots] = np.minimum(np.maximum(step[..., :slots], -0.8), 1)
        # The step is linear in the response, of which a gas can lose no more than all.
        levels += np.where(change < 0, np.log1p(change), change)
        others += step[..., slots:]
    # The last step is short, so the quadratic model gives its gain with no new evaluation.
    gain = np.vecdot(step, misfit.descent - np.matvec(misfit.curvature, step) / 2)
    channel_costs = -np.log(misfit.densities) * batch.live[:, None]
    cost = channel_costs.sum(axis=2) - gain + np.vecdot(others, others) / 2
    return Refined(gases, levels, cost, channel_costs, misfit, damping, prior)
