"""Levenberg-Marquardt on every shortlisted set at once, and the evidence for each.

The unknowns of a set are its gases' levels and the change along each ambient direction.
"""

import math
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

STEPS = 4
_LONGEST_STEP = 1.0
_WILD_CHANCE = 1e-4
_RANGE_TAIL = 1.5


@dataclass(frozen=True)
class Fit:
    """The best set for each pattern."""

    gases: Ints  # patterns x slots
    levels: Floats
    level_variances: Floats
    cost: Floats  # minus the log of the evidence, with the set's prior
    explained: Floats  # patterns x channels: the gases' response
    trust: Floats  # the chance that a channel is not wild
    channel_costs: Floats


class _Objective:
    """Minus the log posterior, for patterns x sets."""

    def __init__(self, library: Library, batch: Batch, gases: Ints) -> None:
        self.library, self.slots = library, gases.shape[2]
        rise = batch.rise[np.arange(len(gases))[:, None, None], gases]
        self.fingerprints = library.fingerprints[gases] * rise
        self.variances = library.variances[gases] * rise * rise
        self.bends = library.bends[gases]
        self.responses, self.live = batch.responses[:, None], batch.live[:, None]
        self.noise = batch.noise[:, None]
        self.centres, self.half_widths = library.centres[gases], library.half_widths[gases]
        self.blur = 2 * library.blur[gases] ** 2
        self.tail = tail = library.engine.tail
        self.scale = (tail - 2) * 1.0
        self.peak = math.exp(math.lgamma((tail + 1) / 2) - math.lgamma(tail / 2)) / math.pi**0.5
        # A wild channel may read anything, on the scale of its largest responses.
        self.wild = _WILD_CHANCE / np.pi * library.reach / (library.reach**2 + self.responses**2)
        unknowns = self.slots + len(library.ambient)
        self.jacobian = np.empty((*gases.shape[:2], unknowns, rise.shape[3]))
        self.jacobian[:, :, self.slots :] = library.ambient
        self.stiffness = np.ones((*gases.shape[:2], unknowns))
        self.stiffness[..., : self.slots] = 2 * np.pi / library.widths[gases] ** 2

    def evaluate(self, point: Floats) -> None:
        slots, tail = self.slots, self.tail
        levels, ambient = point[..., :slots], point[..., slots:]
        heights, slopes = height_and_slope(self.library.engine.curve, levels[..., None], self.bends)
        parts, scatter = heights * self.fingerprints, heights * heights * self.variances
        self.explained = parts.sum(axis=2)
        residuals = self.responses - self.explained - ambient @ self.library.ambient
        variance = (scatter.sum(axis=2) + self.noise) * self.scale
        widened = variance + residuals * residuals
        density = self.peak * (variance / widened) ** (tail / 2) / np.sqrt(widened)
        either = density + self.wild
        self.trust = density / either * self.live
        self.channel_costs = -np.log(either) * self.live
        offsets = levels - self.centres
        outside = offsets - offsets.clip(-self.half_widths, self.half_widths)
        self.cost = (
            self.channel_costs.sum(axis=2)
            + _RANGE_TAIL * np.log1p(outside * outside / self.blur).sum(axis=2)
            + (ambient * ambient).sum(axis=2) / 2
        )
        weights = (tail + 1) * self.trust / widened
        pulls = weights * residuals
        np.multiply(parts, slopes, out=self.jacobian[:, :, :slots])
        self.descent = (self.jacobian @ pulls[..., None])[..., 0]
        self.curvature = (self.jacobian * weights[:, :, None]) @ self.jacobian.mT
        self.curvature *= (tail + 1) / (tail + 3)
        # The noise grows with the gas, so its size says something of the level too.
        growth = scatter * slopes * (self.scale / variance)[:, :, None]
        self.restraint = 2 * _RANGE_TAIL / (self.blur + outside * outside) * (outside != 0)
        surprise = pulls * residuals - self.trust
        self.descent[..., :slots] += (growth @ surprise[..., None])[..., 0]
        self.descent[..., :slots] -= self.restraint * outside
        self.descent[..., slots:] -= ambient
        self.curvature[..., :slots, :slots] += (
            growth * (2 * tail / (tail + 3) * self.trust)[:, :, None]
        ) @ growth.mT


def best_fit(library: Library, batch: Batch, gases: Ints, levels: Floats) -> Fit:
    objective = _Objective(library, batch, gases)
    slots, eye = gases.shape[2], np.eye(objective.stiffness.shape[2])
    prior = objective.stiffness[..., None] * eye
    point = np.zeros_like(objective.stiffness)
    point[..., :slots] = levels
    damping = np.full(gases.shape[:2], 1e-3)
    objective.evaluate(point)
    for _ in range(STEPS):
        before = objective.cost
        system = objective.curvature * (1 + damping[..., None, None] * eye) + prior
        system[..., :slots, :slots] += objective.restraint[..., None] * eye[:slots, :slots]
        step = np.linalg.solve(system, objective.descent[..., None])[..., 0]
        step[..., :slots] = step[..., :slots].clip(-_LONGEST_STEP, _LONGEST_STEP)
        point = point + step
        objective.evaluate(point)
        damping = np.where(objective.cost > before, damping * 10 + 0.3, damping / 10)
    system = objective.curvature * (1 + 1e-9 * eye) + prior
    volume = np.linalg.slogdet(system)[1] - np.log(objective.stiffness).sum(axis=2)
    cost = objective.cost + volume / 2 + library.size_costs[(gases < library.count).sum(axis=2)]
    best = np.arange(len(gases)), cost.argmin(axis=1)
    return Fit(
        gases=gases[best],
        levels=point[best][:, :slots],
        level_variances=np.linalg.inv(system[best]).diagonal(0, 1, 2)[:, :slots],
        cost=cost[best],
        explained=objective.explained[best],
        trust=objective.trust[best],
        channel_costs=objective.channel_costs[best],
    )
