"""What it takes for a gas to be named, and for a response to be called unknown."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.forward.start import balanced_sample
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import CLEAR_SIGMAS
from enose_daemon.inference.forward.solver import ForwardSolver
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import ForwardEngine

_ROWS_TO_TRY = 100
_LEVELS = np.linspace(-12, 4, 321)


def detection_limits(engine: ForwardEngine, analytes: Sequence[Analyte]) -> list[float | None]:
    """The least amount of each analyte that stands out from clean air; None if it has no unit."""
    covariance = np.eye(len(engine.floor))
    covariance += (engine.ambient / engine.floor).T @ (engine.ambient / engine.floor)
    heights, _ = height_and_slope(engine.curve, _LEVELS[:, None, None], engine.bends)
    responses = heights * engine.fingerprints / engine.floor
    sigmas = np.sqrt((responses @ np.linalg.inv(covariance) * responses).sum(axis=2))
    return [
        None
        if analyte.unit is None
        else float(top * np.exp(np.interp(CLEAR_SIGMAS, curve, _LEVELS)))
        for analyte, top, curve in zip(analytes, engine.tops, sigmas.T, strict=True)
    ]


def with_decision_limits(engine: ForwardEngine, examples: Examples) -> ForwardEngine:
    """Ask for more evidence of a further gas, or a strange one, where the model fits poorly.

    The examples themselves should seldom be read with either.
    """
    examples = balanced_sample(examples, _ROWS_TO_TRY)
    patterns, alone = examples.patterns(), (examples.amounts > 0).sum(axis=1) < 2
    novelty, leads = ForwardSolver(examples.analytes, engine).log_odds(patterns)
    if alone.any() and (cost := float(np.quantile(leads[alone], 0.95, method="lower"))):
        engine = engine.model_copy(update={"mixture_cost": cost})
        novelty, _ = ForwardSolver(examples.analytes, engine).log_odds(patterns)
    limit = float(np.quantile(novelty, 0.97, method="lower")) + 2
    return engine.model_copy(update={"novelty_limit": max(limit, engine.novelty_limit)})
