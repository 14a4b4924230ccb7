"""The least amount of each analyte that stands out from clean air."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.forward import ForwardEngine

# The solver names a gas from about four standard deviations; the rest makes a miss rare.
_SIGMAS = 5.5
_LEVELS = np.linspace(-12, 4, 321)


def detection_limits(engine: ForwardEngine, analytes: Sequence[Analyte]) -> list[float | None]:
    """In each analyte's unit, and None for one without amounts."""
    covariance = np.eye(len(engine.floor))
    covariance += (engine.ambient / engine.floor).T @ (engine.ambient / engine.floor)
    heights, _ = height_and_slope(engine.curve, _LEVELS[:, None, None], engine.bends)
    responses = heights * engine.fingerprints / engine.floor
    sigmas = np.sqrt((responses @ np.linalg.inv(covariance) * responses).sum(axis=2))
    return [
        None if analyte.unit is None else float(top * np.exp(np.interp(_SIGMAS, curve, _LEVELS)))
        for analyte, top, curve in zip(analytes, engine.tops, sigmas.T, strict=True)
    ]
