"""Extend a fitted engine with a few exposures: a new gas, an aged array, a second unit."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.forward.exposures import Exposures
from enose_daemon.calibration.forward.fingerprints import Belief, step_curves
from enose_daemon.calibration.forward.hidden import Hidden, infer_hidden
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import ForwardEngine

# A gas that has no amounts may come several times weaker or stronger than it was seen.
_UNMEASURED_SPREAD = 0.7
# Relative standard deviations to try, for how far the array has changed.
_CHANGES = np.array([0.003, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.45, 0.7, 1.0])
_LEAST_GAIN = 0.02


def with_fingerprint(engine: ForwardEngine, fingerprint: Floats) -> ForwardEngine:
    """Append a gas that has a name and no amounts, from the mean of a few responses to it."""
    scatter = _usual_scatter(engine, fingerprint)
    taus = engine.time_constants
    row = {
        "lows": 1.0,
        "tops": 1.0,
        "gain_spread": _UNMEASURED_SPREAD,
        "exposures": 0.0,
        "fingerprints": fingerprint,
        "bends": np.median(engine.bends, axis=0),
        "scatter": scatter,
        "errors": np.hypot(scatter, engine.floor) / 2,
        "time_constants": None if taus is None else np.median(taus, axis=0),
    }
    grown = {
        name: np.concatenate([getattr(engine, name), [value]])
        for name, value in row.items()
        if value is not None
    }
    return engine.model_copy(update=grown)


def adapt_forward(
    engine: ForwardEngine, analytes: Sequence[Analyte], examples: Examples
) -> ForwardEngine:
    """`analytes` are the engine's. Those that only the examples have are appended, in order."""
    known = [analyte.name for analyte in analytes]
    names = known + [analyte.name for analyte in examples.analytes if analyte.name not in known]
    places = [names.index(analyte.name) for analyte in examples.analytes]
    amounts, measured = np.zeros((len(examples), len(names))), np.zeros(len(names), bool)
    amounts[:, places] = examples.amounts
    measured[places] = [analyte.unit is not None for analyte in examples.analytes]
    fresh = np.ones(len(names), bool)
    # A gas that had only a name is learned anew once it has amounts.
    fresh[: len(known)] = measured[: len(known)] & [analyte.unit is None for analyte in analytes]
    fresh &= amounts.any(axis=0)

    gain_spread = np.median(engine.gain_spread)
    for _ in names[len(known) :]:
        engine = with_fingerprint(engine, np.zeros_like(engine.floor))
    spreads = np.where(fresh & measured, gain_spread, engine.gain_spread)
    engine = _widened(engine.model_copy(update={"gain_spread": spreads}), amounts, fresh)
    familiar = ~amounts[:, fresh].any(axis=1)
    rows = Exposures.of(examples.responses[familiar], amounts[familiar], engine.tops)
    engine = _with_channel_gains(engine, rows)
    engine = _refitted(engine, Exposures.of(examples.responses, amounts, engine.tops), fresh)
    update = {"exposures": engine.exposures + (amounts > 0).sum(axis=0)}
    if engine.time_constants is not None and examples.time_constants is not None:
        taus = engine.time_constants.copy()
        taus[places] = np.where(fresh[places, None], examples.time_constants, taus[places])
        update["time_constants"] = taus
    return engine.model_copy(update=update)


def _widened(engine: ForwardEngine, amounts: Floats, fresh: Bools) -> ForwardEngine:
    """The same curves, over ranges that take in the new amounts."""
    tops = np.maximum(amounts.max(axis=0), engine.tops * ~fresh)
    least = np.where(amounts > 0, amounts, np.inf).min(axis=0)
    levels = np.log(tops / engine.tops)[:, None] * ~fresh[:, None]
    heights, slopes = height_and_slope(engine.curve, levels, engine.bends)
    update = {
        "tops": tops,
        "lows": np.where(fresh, least, np.minimum(least, engine.lows)),
        "bends": engine.bends if engine.curve == "quadratic" else 1 - slopes,
        "fingerprints": engine.fingerprints * heights,
        "scatter": engine.scatter * heights,
        "errors": engine.errors * heights,
    }
    return engine.model_copy(update=update)


def _with_channel_gains(engine: ForwardEngine, rows: Exposures) -> ForwardEngine:
    """Scale each channel by what the known gases show, so that gases not repeated follow too."""
    expected = (rows.heights(engine) * engine.fingerprints[rows.gases]).sum(axis=1)
    if not (expected * rows.live).any():
        return engine
    gains = np.ones_like(engine.floor)
    for turn in range(8):
        trial = _scaled(engine, gains)
        hidden = infer_hidden(trial, rows)
        answers = rows.responses - hidden.background
        shared = (engine.gain_spread.mean() * expected * gains) ** 2
        # Student's weights would at first take a changed channel for a wild one.
        weights = (hidden.trust if turn > 2 else rows.live) / (hidden.variance + shared / 4)
        precision = (weights * expected**2).sum(axis=0) + 1e-12
        measured = (weights * expected * answers).sum(axis=0) / precision
        common = np.average(measured, weights=1 / (1 / precision + 0.3**2))
        offsets, noise = measured - common, 1 / precision
        size = max(common**2, _LEAST_GAIN**2)
        change = _likeliest_change(offsets, noise, np.full_like(noise, size)) * size
        gains = common + offsets * change / (change + noise)
        gains = np.copysign(np.maximum(np.abs(gains), _LEAST_GAIN), gains)
    adapted = _scaled(engine, gains)
    doubt = engine.fingerprints**2 / (1 / change + precision)
    return adapted.model_copy(update={"errors": np.sqrt(adapted.errors**2 + doubt)})


def _refitted(engine: ForwardEngine, rows: Exposures, fresh: Bools) -> ForwardEngine:
    """Move each fingerprint as far as its exposures outweigh what was known of it."""
    new, old = fresh[:, None], engine
    largest = np.abs(rows.responses).max(axis=0) + engine.floor
    doubt = engine.errors**2 + _own_change(engine, rows, fresh) * engine.fingerprints**2
    fingerprints = Belief(
        engine.fingerprints * ~new,
        np.where(new, (10 * largest) ** 2, doubt + (1e-3 * engine.floor) ** 2),
    )
    bends = Belief(engine.bends, np.where(new, 0.15, 0.02) ** 2 + np.zeros_like(engine.bends))
    engine = engine.model_copy(update={"scatter": np.where(new, largest, engine.scatter)})
    hidden: Hidden | None = None
    for _ in range(8):
        hidden = infer_hidden(engine, rows, hidden)
        engine = step_curves(engine, rows, hidden, fingerprints, bends).engine
        scatter = np.where(new, _usual_scatter(old, engine.fingerprints), old.scatter)
        engine = engine.model_copy(update={"scatter": scatter})
    return engine


def _own_change(engine: ForwardEngine, rows: Exposures, fresh: Bools) -> float:
    """The relative variance of what changed in the fingerprints, beyond each channel's gain."""
    hidden = infer_hidden(engine, rows)
    parts = hidden.heights * engine.fingerprints[rows.gases]
    noise = hidden.variance + ((hidden.heights * engine.errors[rows.gases]) ** 2).sum(axis=1) / 4
    usable = (rows.live > 0) & ~(fresh[rows.gases] * rows.used).any(axis=1, keepdims=True)
    return _likeliest_change(hidden.residuals[usable], noise[usable], (parts**2).sum(1)[usable])


def _likeliest_change(offsets: Floats, noise: Floats, squares: Floats) -> float:
    variance = noise + _CHANGES[:, None] ** 2 * squares
    cost = (np.log(variance) + 9 * np.log1p(offsets**2 / (6 * variance))).sum(axis=1)
    return float(_CHANGES[cost.argmin()] ** 2)


def _scaled(engine: ForwardEngine, gains: Floats) -> ForwardEngine:
    update = {
        "fingerprints": engine.fingerprints * gains,
        "scatter": engine.scatter * np.abs(gains),
        "errors": engine.errors * np.abs(gains),
    }
    return engine.model_copy(update=update)


def _usual_scatter(engine: ForwardEngine, fingerprints: Floats) -> Floats:
    """The scatter that fingerprints would have if they varied as the engine's do."""
    reach = np.sqrt((engine.fingerprints**2).mean(axis=0) + engine.floor**2)
    share = np.sqrt((engine.scatter**2).mean(axis=0)) / reach
    typical = ((fingerprints / reach) ** 2).mean(axis=-1, keepdims=True) * reach**2
    return share * np.sqrt(fingerprints**2 + 0.02 * typical)
