"""Patterns to Results with a fitted discriminant engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enose_daemon.inference.discriminant.filling import fill
from enose_daemon.inference.discriminant.steps import LARGEST_EXPONENT, apply, squared_distances
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import DiscriminantEngine, Regressor
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR, Finding, Result, invalid

BATCH = 512  # bounds the memory of the distance matrices
LEAST_LIVE_SHARE = 0.5


class Estimates(NamedTuple):
    """A row for each pattern."""

    present: Bools  # by analyte
    amounts: Floats  # by analyte, whether or not it is present
    distance: Floats  # to the nearest remembered example
    nearest: Floats


class DiscriminantSolver:
    def __init__(self, analytes: Sequence[Analyte], engine: DiscriminantEngine) -> None:
        self._analytes = analytes
        self._engine = engine
        self._remembered = apply(engine.novelty.chain, engine.memory.inputs)

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        results = []
        for start in range(0, len(patterns), BATCH):
            batch = patterns[start : start + BATCH]
            estimates = self.estimate(batch)
            results += [self._result(p, estimates, row) for row, p in enumerate(batch)]
        return results

    def estimate(self, patterns: Sequence[Pattern]) -> Estimates:
        engine = self._engine
        frames = fill(engine.filler, np.array([self._frames(pattern) for pattern in patterns]))
        inputs = frames.reshape(len(frames), -1)
        present = engine.classes[apply(engine.classifier, inputs).argmax(axis=1)]
        quiet = np.sqrt(np.mean((frames[:, -1] / engine.filler.scale) ** 2, axis=1)) < engine.quiet
        present[quiet] = False
        amounts = np.column_stack([_amount(each, inputs) for each in engine.regressors])
        squared = squared_distances(apply(engine.novelty.chain, inputs), self._remembered)
        distance = np.where(quiet, 0, np.sqrt(squared.min(axis=1)))
        gases = (engine.memory.amounts > 0).any(axis=1)
        nearest = engine.memory.amounts[np.where(gases, squared, np.inf).argmin(axis=1)]
        return Estimates(present, amounts, distance, nearest)

    def _frames(self, pattern: Pattern) -> Floats:
        past = self._engine.frames - 1
        if pattern.history is None or not past:
            return np.tile(pattern.response, (past + 1, 1))
        return np.vstack([pattern.history[-past:], pattern.response])

    def _result(self, pattern: Pattern, estimates: Estimates, row: int) -> Result:
        nearest = self._analytes[estimates.nearest[row].argmax()].name
        if pattern.off_scale:
            return Result(status="unknown", reason="the sensors are off scale", nearest=nearest)
        if np.isfinite(pattern.response).mean() < LEAST_LIVE_SHARE:
            return invalid("too few channels answer")
        if estimates.distance[row] > self._engine.novelty.limit:
            return Result(status="unknown", reason="unlike any calibrated gas", nearest=nearest)
        findings = tuple(
            _finding(self._analytes[i], self._engine.regressors[i], estimates.amounts[row, i])
            for i in np.flatnonzero(estimates.present[row])
        )
        return Result(status="identified", analytes=findings) if findings else CLEAN_AIR


def _amount(regressor: Regressor | None, inputs: Floats) -> Floats:
    if regressor is None:
        return np.ones(len(inputs))
    value = apply(regressor.chain, inputs)[:, 0]
    return (
        np.exp(np.clip(value, -LARGEST_EXPONENT, LARGEST_EXPONENT))
        if regressor.logarithmic
        else value
    )


def _finding(analyte: Analyte, regressor: Regressor | None, amount: float) -> Finding:
    if regressor is None:
        return Finding(name=analyte.name)
    low = max(amount / (1 + regressor.spread) - regressor.floor, 0)
    return Finding(
        name=analyte.name,
        concentration=amount,
        unit=analyte.unit,
        low=low,
        high=amount * (1 + regressor.spread) + regressor.floor,
        over_range=True if analyte.high is not None and low > analyte.high else None,
    )
