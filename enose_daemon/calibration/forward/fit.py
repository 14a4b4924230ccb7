"""Fit the forward engine: curves and noise in turn, with the curve picked on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.fingerprints import Belief, step_curves, vague_bends
from enose_daemon.calibration.forward.hidden import Hidden, infer_hidden
from enose_daemon.calibration.forward.limits import with_decision_limits
from enose_daemon.calibration.forward.noise import (
    Shares,
    cautious_floor,
    likeliest_tail,
    step_noise,
)
from enose_daemon.calibration.forward.shared import (
    distinct_ambient,
    leading_ambient,
    leading_sways,
    step_shared,
)
from enose_daemon.calibration.forward.start import (
    balanced_sample,
    blank_engine,
    channel_scales,
    check_size,
)
from enose_daemon.inference.forward.curves import BEND_LIMITS
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import Curve, ForwardEngine

# More rows than these would cost time and hardly change the fit.
_ROWS_PER_ANALYTE = 100
_MOST_ROWS = 1500
_IN_RESPONSE_UNITS = ("fingerprints", "scatter", "errors", "floor", "ambient")


@dataclass(frozen=True)
class _Fit:
    engine: ForwardEngine
    shares: Shares
    bend_prior: Belief
    hidden: Hidden

    def changed(self, **fields: object) -> "_Fit":
        return replace(self, engine=self.engine.model_copy(update=fields))


def fit_forward(examples: Examples) -> ForwardEngine:
    """Raises InputError if the examples are too few, or too wide, for this engine."""
    check_size(examples)
    used = balanced_sample(examples, min(_ROWS_PER_ANALYTE * len(examples.analytes), _MOST_ROWS))
    scales = channel_scales(used.responses)
    responses, engine = used.responses / scales, blank_engine(examples, used)
    rows = Exposures.of(responses, used.amounts, engine.tops)

    # Each part of the model joins once those before it have settled.
    fit = _iterate(_first_step(engine, rows), rows, 3)
    fit = _iterate(fit.changed(ambient=leading_ambient(fit.engine, fit.hidden)), rows, 8)
    fit = _iterate(_with_curve(fit, _best_curve(fit, responses, used.amounts)), rows, 6)
    fit = _iterate(fit.changed(sways=leading_sways(fit.engine, fit.hidden)), rows, 6)
    fit = fit.changed(tail=likeliest_tail(rows, fit.hidden), ambient=distinct_ambient(fit.engine))
    fit = _iterate(fit, rows, 5)
    fit = fit.changed(floor=cautious_floor(fit.engine, rows, fit.hidden))
    fit = fit.changed(**{name: getattr(fit.engine, name) * scales for name in _IN_RESPONSE_UNITS})
    return with_decision_limits(fit.engine, used)


def _first_step(engine: ForwardEngine, rows: Exposures) -> _Fit:
    shares = Shares(np.full(len(engine.tops), 0.1), np.ones_like(engine.floor))
    start = _Fit(engine, shares, vague_bends(engine), infer_hidden(engine, rows))
    fit = _iterate(start, rows, 1, noise=False)
    return fit.changed(scatter=shares.scatter(fit.engine.fingerprints))


def _iterate(fit: _Fit, rows: Exposures, steps: int, noise: bool = True) -> _Fit:
    engine, shares, bends, hidden = fit.engine, fit.shares, fit.bend_prior, fit.hidden
    vague = Belief(np.zeros_like(engine.bends), np.full_like(engine.bends, 10.0**2))
    for _ in range(steps):
        hidden = infer_hidden(engine, rows, hidden)
        step = step_curves(engine, rows, hidden, vague, bends)
        engine, bends = step.engine, step.bend_prior
        if noise:
            engine, shares = step_noise(engine, shares, rows, hidden, step.leverage)
            engine = step_shared(engine, rows, hidden)
    return _Fit(engine, shares, bends, hidden)


def _best_curve(fit: _Fit, responses: Floats, amounts: Floats) -> Curve:
    """The curve that, fitted to half of the rows, best predicts the other half."""
    order = np.lexsort((amounts.max(axis=1), amounts.argmax(axis=1)))
    first, second = (
        Exposures.of(responses[half], amounts[half], fit.engine.tops)
        for half in (order[::2], order[1::2])
    )

    def held_out_cost(curve: Curve) -> float:
        start, cost = _with_curve(fit, curve), 0.0
        for fitted, held in ((first, second), (second, first)):
            start = replace(start, hidden=infer_hidden(start.engine, fitted))
            engine = _iterate(start, fitted, 4, noise=False).engine
            engine = engine.model_copy(update={"scatter": np.hypot(engine.scatter, engine.errors)})
            cost += infer_hidden(engine, held, infer_hidden(engine, held)).cost
        return cost

    return min(BEND_LIMITS, key=held_out_cost)


def _with_curve(fit: _Fit, curve: Curve) -> _Fit:
    if curve == fit.engine.curve:
        return fit
    fit = fit.changed(curve=curve, bends=fit.engine.bends / 2)
    return replace(fit, bend_prior=vague_bends(fit.engine))
