"""Results beside the truth."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.result import Result, class_name
from enose_daemon.types.scores import AnalyteScore, Confusion, Scores

# The JPL ENose's requirement: an amount is right when it is within half of the truth.
TOLERANCE = 0.5


class Marks(NamedTuple):
    """How each result did. The first three have a value a row; the rest, one an analyte too."""

    named: Bools
    right: Bools
    guessed: Bools  # named, or in doubt with the right analytes as its first candidate
    found: Bools
    close: Bools
    error: Floats  # |reading - truth|; NaN where an analyte was named with no amount
    covered: Floats  # 1 if the interval holds the truth, 0 if not, NaN with no interval or no gas


def mark(analytes: Sequence[Analyte], amounts: Floats, results: Sequence[Result]) -> Marks:
    """`amounts` has a row for each result and a column for each of `analytes`."""
    columns = {analyte.name.casefold(): column for column, analyte in enumerate(analytes)}
    measured = np.array([analyte.unit is not None for analyte in analytes], dtype=bool)
    found = np.zeros(amounts.shape, dtype=bool)
    readings = np.zeros((*amounts.shape, 3))
    answered = np.array([result.status in ("identified", "none") for result in results], dtype=bool)
    for row, result in enumerate(results):
        for finding in result.analytes:
            column = columns.get(finding.name.casefold())
            if column is None:
                answered[row] = False
                continue
            found[row, column] = True
            numbers = [finding.concentration, finding.low, finding.high]
            readings[row, column] = np.array(numbers, dtype=float)
    readings[found & ~measured] = np.nan
    value, low, high = np.moveaxis(readings, -1, 0)
    present = amounts > 0
    error = np.abs(value - amounts)
    close = (found == present) & ~(measured & (error > TOLERANCE * amounts))
    named = answered & (found == present).all(axis=1)
    has_interval = found & present & ~np.isnan(low)
    covered = np.where(has_interval, (low <= amounts) & (amounts <= high), np.nan)
    guessed = named.copy()
    for row, result in enumerate(results):
        if result.in_doubt and result.candidates:
            first = {columns.get(each.name.casefold()) for each in result.candidates[0].analytes}
            guessed[row] = first == set(np.flatnonzero(present[row]))
    return Marks(named, named & close.all(axis=1), guessed, found, close, error, covered)


def score(analytes: Sequence[Analyte], amounts: Floats, results: Sequence[Result]) -> Scores:
    """`amounts` has a row for each result and a column for each of `analytes`; 0 is absent."""
    marks = mark(analytes, amounts, results)
    truths = (class_name(a.name for a in compress(analytes, row > 0)) for row in amounts)
    pairs = Counter(zip(truths, map(_found, results), strict=True))
    return Scores(
        count=len(results),
        accuracy=_mean(marks.right) or 0.0,
        named=_mean(marks.named) or 0.0,
        unknown=_mean(np.array([result.status == "unknown" for result in results])) or 0.0,
        doubted=_mean(np.array([result.in_doubt for result in results])) or 0.0,
        guessed=_mean(marks.guessed) or 0.0,
        clean_air=_score_clean_air(amounts.sum(axis=1) == 0, results),
        coverage=_mean(marks.covered),
        analytes=tuple(
            _score_analyte(analyte, amounts[:, column], marks, column)
            for column, analyte in enumerate(analytes)
        ),
        confusion=tuple(
            Confusion(truth=truth, found=found, count=count)
            for (truth, found), count in pairs.most_common()
        ),
    )


def _score_analyte(analyte: Analyte, truth: Floats, marks: Marks, column: int) -> AnalyteScore:
    present, found, error = truth > 0, marks.found[:, column], marks.error[:, column]
    read = present & found & ~np.isnan(error)
    return AnalyteScore(
        name=analyte.name,
        count=int(present.sum()),
        found=_mean(found[present]),
        right=_mean(marks.close[present, column]),
        false=int((found & ~present).sum()),
        median_error=float(np.median(error[read] / truth[read])) if read.any() else None,
        mean_error=None if analyte.unit is None else _mean(error),
    )


def _score_clean_air(clean: Bools, results: Sequence[Result]) -> AnalyteScore:
    read = np.array([result.status == "none" for result in results], dtype=bool)
    share, false = _mean(read[clean]), int((read & ~clean).sum())
    return AnalyteScore(
        name="clean air", count=int(clean.sum()), found=share, right=share, false=false
    )


def _found(result: Result) -> str:
    if result.status != "identified":
        return "in doubt" if result.in_doubt else result.status
    return class_name(finding.name for finding in result.analytes)


def _mean(values: Floats | Bools) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None
