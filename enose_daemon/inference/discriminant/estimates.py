"""The numbers that the engine's chains give for a batch of patterns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enose_daemon.inference.discriminant.filling import bounded, fill, strength
from enose_daemon.inference.discriminant.steps import LARGEST_EXPONENT, apply, squared_distances
from enose_daemon.inference.kinetics import mean_rise
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.pattern import Pattern

LEAST_RISE = 0.1  # an earlier reading is left low, since its noise would be scaled up too
PLAIN_GAS = 0.25  # the quantile of calibrated strengths from which a response must be explained
RECOVERING = 0.98  # of the strongest window of the history


class Estimate(NamedTuple):
    present: Bools  # by analyte
    amounts: Floats  # by analyte, whether or not it is present
    distance: float  # to the nearest remembered example; to a clean one if nothing is present
    nearest: int  # the main analyte of the nearest remembered gas
    strength: float
    sustained: bool  # when tracking: as strong as a gas, and not recovering
    probabilities: Floats | None  # by class, if the engine gives them and the response is not quiet


class Estimator:
    def __init__(self, engine: DiscriminantEngine) -> None:
        self._engine = engine
        memory, channels = engine.memory, len(engine.filler.scale)
        self._points = apply(engine.novelty, memory.inputs)
        self._held = memory.amounts > 0
        self._clean = ~self._held.any(axis=1)
        self._main = (memory.amounts / memory.amounts.max(axis=0).clip(1e-300)).argmax(axis=1)
        self._strengths = strength(engine.filler, memory.inputs[:, -channels:])
        gases = self._strengths[~self._clean]
        self._plain_gas = np.quantile(gases, PLAIN_GAS) if memory.kind == "tracking" else np.inf
        self._ceilings: dict[bytes, float] = {}

    def estimate(self, patterns: Sequence[Pattern]) -> list[Estimate]:
        engine = self._engine
        frames = np.array([self._frames(pattern) for pattern in patterns])
        frames = fill(engine.filler, bounded(engine.filler, frames))
        inputs = frames.reshape(len(frames), -1)
        strengths = strength(engine.filler, frames[:, -1])
        quiet = strengths < engine.quiet

        scores = apply(engine.classifier, inputs)
        shows_gas = np.array([pattern.shows_gas is True for pattern in patterns])
        if engine.classes is None:
            present = scores > 0
            present[shows_gas, scores[shows_gas].argmax(axis=1)] = True
        else:
            ruled_out = np.outer(shows_gas, ~engine.classes.any(axis=1))
            present = engine.classes[np.where(ruled_out, -np.inf, scores).argmax(axis=1)]
        present[quiet] = False
        amounts = np.exp(apply(engine.regressor, inputs).clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))

        squared = squared_distances(apply(engine.novelty, inputs), self._points)
        to_clean = squared[:, self._clean].min(axis=1, initial=np.inf)
        to_like = np.where(present.any(axis=1), squared.min(axis=1), np.where(quiet, 0, to_clean))
        nearest = self._main[np.where(self._clean, np.inf, squared).argmin(axis=1)]
        peaks = strength(engine.filler, frames).max(axis=1)
        sustained = strengths >= np.maximum(self._plain_gas, RECOVERING * peaks)
        sustained &= [pattern.shows_gas is not False for pattern in patterns]
        figures = (column.tolist() for column in (np.sqrt(to_like), nearest, strengths, sustained))
        votes = [
            None if engine.confidence is None or is_quiet else row
            for row, is_quiet in zip(scores, quiet, strict=True)
        ]
        return [Estimate(*row) for row in zip(present, amounts, *figures, votes, strict=True)]

    def excess(self, estimate: Estimate) -> float:
        """The response's strength over the strongest that was calibrated for its analytes."""
        return estimate.strength / self._ceiling(estimate.present)

    def _frames(self, pattern: Pattern) -> Floats:
        engine, response = self._engine, pattern.response
        if engine.frames > 1 and pattern.history is not None:
            return np.vstack([pattern.history, response])
        if pattern.elapsed is not None and engine.time_constants is not None:
            rise = mean_rise(engine.time_constants, pattern.elapsed, pattern.window)
            response = response / np.maximum(rise, LEAST_RISE)
        return np.tile(response, (engine.frames, 1))

    def _ceiling(self, present: Bools) -> float:
        """The strongest example of the same kind. Mixtures are rare: any with one of the gases."""
        key = present.tobytes()
        if key not in self._ceilings:
            alike = (self._held == present).all(axis=1)
            if present.sum() > 1 or not alike.any():
                alike = self._held[:, present].any(axis=1)
            self._ceilings[key] = float(self._strengths[alike].max(initial=0)) or np.inf
        return self._ceilings[key]
