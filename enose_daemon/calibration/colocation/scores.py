"""Amounts beside those of a reference analyser."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.scoring import TOLERANCE
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.scores import AnalyteScore, Scores


def score_amounts(analytes: Sequence[Analyte], truth: Floats, read: Floats) -> Scores:
    """Each array is rows by analytes, with NaN where there is nothing to compare."""
    error = np.abs(read - truth)
    is_tested, is_right = np.isfinite(error), error <= TOLERANCE * truth
    rows = is_tested.any(axis=1)
    scores = []
    for column, analyte in enumerate(analytes):
        errors, amounts = (table[is_tested[:, column], column] for table in (error, truth))
        if amounts.any():
            scores.append(
                AnalyteScore(
                    name=analyte.name,
                    count=len(errors),
                    found=1.0,
                    right=float(np.mean(errors <= TOLERANCE * amounts)),
                    median_error=float(np.median(errors[amounts > 0] / amounts[amounts > 0])),
                    mean_error=float(errors.mean()),
                )
            )
    return Scores(
        count=int(rows.sum()),
        accuracy=float((is_right | ~is_tested)[rows].all(axis=1).mean()),
        named=1.0,
        analytes=tuple(scores),
    )
