"""Fit the forward engine: curves and noise in turn, with the curve picked on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.fingerprints import Belief, step_curves, vague_bends
from enose_daemon.calibration.forward.hidden import Hidden, infer_hidden
from enose_daemon.calibration.forward.noise import (
    Shares,
    cautious_floor,
    likeliest_tail,
    step_noise,
)
from enose_daemon.calibration.forward.shared import (
    UNKNOWN_COMPETITION,
    USUAL_GAIN_SPREAD,
    step_shared,
    with_directions,
    with_sways,
)
from enose_daemon.inference.forward.curves import BEND_LIMITS
from enose_daemon.inference.forward.solver import ForwardSolver
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import Curve, ForwardEngine

_LEAST_NOVELTY_LIMIT = 3.5
_LEAST_REPEATS = 3
# More rows than this would cost time and hardly change the fit.
_ROWS_PER_ANALYTE = 100
_PER_CHANNEL = ("fingerprints", "scatter", "errors", "floor", "ambient")


@dataclass(frozen=True)
class _Progress:
    engine: ForwardEngine
    shares: Shares
    bend_prior: Belief
    hidden: Hidden | None = None


def fit_forward(examples: Examples) -> ForwardEngine:
    """Raises InputError if the examples are too few to tell a response from its noise."""
    least = len(examples.analytes) + _LEAST_REPEATS
    if len(examples) < least:
        raise InputError(
            f"the forward engine needs {least} exposures or more for these analytes, and has "
            f"{len(examples)}. Expose the array to each gas at least twice"
        )
    engine = blank_engine(examples.amounts, len(examples.channels))
    examples = _thinned(examples, _ROWS_PER_ANALYTE)
    scale = channel_scales(examples.responses)
    responses, amounts = examples.responses / scale, examples.amounts
    engine = engine.model_copy(update={"exposures": (amounts > 0).sum(axis=0).astype(float)})
    rows = Exposures.of(responses, amounts, engine.tops)
    shares = Shares(np.full(len(engine.tops), 0.1), np.ones(len(scale)))
    progress = _iterate(_Progress(engine, shares, vague_bends(engine)), rows, 4)
    hidden = infer_hidden(progress.engine, rows, progress.hidden)
    progress = replace(progress, engine=with_directions(progress.engine, hidden))
    progress = _iterate(progress, rows, 8)
    progress = _with_curve(progress, _best_curve(progress, responses, amounts))
    progress = _iterate(progress, rows, 6)
    hidden = infer_hidden(progress.engine, rows, progress.hidden)
    progress = _iterate(replace(progress, engine=with_sways(progress.engine, hidden)), rows, 6)
    tail = likeliest_tail(rows, infer_hidden(progress.engine, rows, progress.hidden))
    progress = _iterate(_updated(progress, tail=tail), rows, 5)
    hidden = infer_hidden(progress.engine, rows, progress.hidden)
    progress = _updated(progress, floor=cautious_floor(progress.engine, rows, hidden))
    engine = rescaled(progress.engine, scale)
    return _with_limits(
        engine.model_copy(update={"time_constants": examples.time_constants}), examples
    )


def _thinned(examples: Examples, most: int) -> Examples:
    """At most `most` rows for each analyte and for clean air, evenly spread."""
    present = examples.amounts > 0
    kept = np.zeros(len(examples), bool)
    for column in (*present.T, ~present.any(axis=1)):
        rows = np.flatnonzero(column)
        kept[rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]] = True
    return examples[kept]


def _with_limits(engine: ForwardEngine, examples: Examples) -> ForwardEngine:
    """Ask for more evidence where the model suits the array so poorly that its own exposures
    would be read with gases that were not there, or as strange."""
    examples = _thinned(examples, 100 // len(engine.tops) + 1)
    patterns, alone = examples.patterns(), (examples.amounts > 0).sum(axis=1) < 2
    novelty, leads = ForwardSolver(examples.analytes, engine).log_odds(patterns)
    if alone.any() and (cost := float(np.quantile(leads[alone], 0.95, method="lower"))):
        engine = engine.model_copy(update={"mixture_cost": cost})
        novelty, _ = ForwardSolver(examples.analytes, engine).log_odds(patterns)
    limit = float(np.quantile(novelty, 0.97, method="lower")) + 2
    return engine.model_copy(update={"novelty_limit": max(limit, engine.novelty_limit)})


def channel_scales(responses: Floats) -> Floats:
    """A typical large response of each channel, which a few wild values do not move."""
    sizes = np.abs(np.nan_to_num(responses, posinf=0, neginf=0))
    scale = np.array([np.quantile(x[x > 0], 0.8) if x.any() else 0 for x in sizes.T])
    return np.where(scale > 0, scale, scale.max() or 1)


def rescaled(engine: ForwardEngine, factors: Floats) -> ForwardEngine:
    return engine.model_copy(
        update={name: getattr(engine, name) * factors for name in _PER_CHANNEL}
    )


def blank_engine(amounts: Floats, channels: int) -> ForwardEngine:
    """Where a fit starts, for responses of about 1."""
    count = amounts.shape[1]
    tops = np.where(amounts.max(axis=0) > 0, amounts.max(axis=0), 1)
    zeros = np.zeros((count, channels))
    return ForwardEngine(
        curve="saturating",
        lows=np.where(amounts > 0, amounts, tops).min(axis=0),
        tops=tops,
        fingerprints=zeros,
        bends=zeros + 0.2,
        scatter=zeros + 1,
        errors=zeros,
        gain_spread=np.full(count, USUAL_GAIN_SPREAD),
        exposures=(amounts > 0).sum(axis=0).astype(float),
        floor=np.full(channels, 0.2),
        ambient=np.zeros((0, channels)),
        sways=np.zeros((0, channels)),
        competition=UNKNOWN_COMPETITION,
        competition_spread=UNKNOWN_COMPETITION,
        tail=8.0,
        mixture_cost=0.0,
        novelty_limit=_LEAST_NOVELTY_LIMIT,
    )


def _iterate(progress: _Progress, rows: Exposures, steps: int, noise: bool = True) -> _Progress:
    engine, shares, bends = progress.engine, progress.shares, progress.bend_prior
    hidden = progress.hidden
    vague = Belief(np.zeros_like(engine.bends), np.full_like(engine.bends, 10.0**2))
    for _ in range(steps):
        hidden = infer_hidden(engine, rows, hidden)
        step = step_curves(engine, rows, hidden, vague, bends)
        started, engine, bends = engine.fingerprints.any(), step.engine, step.bend_prior
        if noise and started:
            engine, shares = step_noise(engine, shares, rows, hidden, step.leverage)
            engine = step_shared(engine, rows, hidden)
        elif noise:
            scatter = np.sqrt(sum(shares.parts(engine.fingerprints)))
            engine = engine.model_copy(update={"scatter": scatter})
    return _Progress(engine, shares, bends, hidden)


def _best_curve(progress: _Progress, responses: Floats, amounts: Floats) -> Curve:
    """The curve that, fitted to half of the rows, best predicts the other half."""
    order = np.lexsort((amounts.max(axis=1), amounts.argmax(axis=1)))
    if len(order) < 4:
        return progress.engine.curve
    first, second = (
        Exposures.of(responses[half], amounts[half], progress.engine.tops)
        for half in (order[::2], order[1::2])
    )

    def held_out_cost(curve: Curve) -> float:
        start, cost = replace(_with_curve(progress, curve), hidden=None), 0.0
        for fitted, held in ((first, second), (second, first)):
            engine = _iterate(start, fitted, 4, noise=False).engine
            engine = engine.model_copy(update={"scatter": np.hypot(engine.scatter, engine.errors)})
            cost += infer_hidden(engine, held, infer_hidden(engine, held)).cost
        return cost

    return min(BEND_LIMITS, key=held_out_cost)


def _with_curve(progress: _Progress, curve: Curve) -> _Progress:
    if curve == progress.engine.curve:
        return progress
    progress = _updated(progress, curve=curve, bends=progress.engine.bends / 2)
    return replace(progress, bend_prior=vague_bends(progress.engine))


def _updated(progress: _Progress, **fields: object) -> _Progress:
    return replace(progress, engine=progress.engine.model_copy(update=fields))
