"""Amounts straight from raw values and the climate, for a model fitted to a reference analyser."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.colocation import CLIMATE_INPUTS, ColocationEngine, Forest, Regression
from enose_daemon.types.data import Floats
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Finding, Result, invalid

# A held-out stretch has fitted ones on both sides, so later samples have more error than it had.
LATER_VARIANCE = 1.3
# After this many seconds, drift and the season add as much error as the fit itself had.
AGEING_SECONDS = 90 * 86_400.0
RANGE_MARGIN = 2.0  # ambient air often passes the most that a few weeks saw, which is no alarm
STRANGE_DISTANCE = 4.0  # times the usual distance from the calibration's samples
MOST_MASKED_SHARE = 1 / 3
_SIGMAS_IN_INTERVAL = 2 * 1.645
_LARGEST_EXPONENT = 30.0

OFF_SCALE = Result(status="unknown", reason="the air drives sensors off their scale")
MASKED = invalid(Reason.MASKED)
STRANGE = "the sensors are far from anything that the calibration saw"


class ColocationSolver:
    """A pattern's `elapsed` is the calibration's age in seconds. No result is ever `none`."""

    def __init__(self, analytes: Sequence[Analyte], engine: ColocationEngine) -> None:
        self._analytes, self._engine = analytes, engine

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        results: dict[int, Result] = {}
        alike: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(patterns):
            alike.setdefault(np.isfinite(pattern.response).tobytes(), []).append(row)
        for rows in alike.values():
            results |= zip(rows, self._solve_alike([patterns[row] for row in rows]), strict=True)
        return [OFF_SCALE if p.off_scale else results[row] for row, p in enumerate(patterns)]

    def _solve_alike(self, patterns: Sequence[Pattern]) -> list[Result]:
        """For patterns that lack the same inputs, which the others then stand in for."""
        engine = self._engine
        levels = levels_of(np.array([pattern.response for pattern in patterns]), engine.knees)
        known = np.isfinite(levels[0])
        if np.mean(~known[: -len(CLIMATE_INPUTS)]) > MOST_MASKED_SHARE:
            return [MASKED] * len(patterns)
        climate = np.where(np.arange(len(known)) < len(known) - len(CLIMATE_INPUTS), np.nan, levels)
        weather = filled(climate, engine.mean, engine.covariance)[2]
        levels, doubt, distances = filled(levels, engine.mean, engine.covariance)
        # Another season widens the intervals, but is no strange gas.
        misfits = np.sqrt((distances**2 - weather**2).clip(0)) / engine.usual_distance
        ages = np.array([max(0.0, pattern.elapsed or 0.0) for pattern in patterns])
        variances = np.maximum(1, (distances / engine.usual_distance) ** 2)
        variances = LATER_VARIANCE * variances + ages / AGEING_SECONDS
        findings = []
        for analyte, regression in zip(self._analytes, engine.regressions, strict=True):
            sigma = np.ptp(regression.errors) / _SIGMAS_IN_INTERVAL
            slopes = regression.power_law[1:]
            unseen = slopes @ doubt @ slopes / sigma**2
            # The other sensors cannot stand in for the one that alone sees a gas.
            if unseen > 1 and not known[: -len(CLIMATE_INPUTS)].all():
                return [MASKED] * len(patterns)
            amounts = regression.shares @ estimates(regression, levels, engine.knees, analyte.high)
            findings.append(_findings(analyte, regression, amounts, np.sqrt(variances + unseen)))
        return [
            Result(status="identified", analytes=found, misfit=misfit)
            if misfit < STRANGE_DISTANCE
            else Result(status="unknown", analytes=found, misfit=misfit, reason=STRANGE)
            for found, misfit in zip(zip(*findings, strict=True), misfits.tolist(), strict=True)
        ]


def levels_of(inputs: Floats, knees: Floats) -> Floats:
    return np.arcsinh(inputs / knees)


def filled(levels: Floats, mean: Floats, covariance: Floats) -> tuple[Floats, Floats, Floats]:
    """Rows that lack the same inputs, with the likeliest values of those.

    Also gives the covariance of the errors that this makes, and each row's Mahalanobis distance.
    """
    known = np.isfinite(levels[0])
    deviations = levels[:, known] - mean[known]
    precision = np.linalg.inv(covariance[np.ix_(known, known)])
    gain = covariance[:, known] @ precision
    distances = np.sqrt(np.einsum("ri,ij,rj->r", deviations, precision, deviations))
    return mean + deviations @ gain.T, covariance - gain @ covariance[known], distances


def estimates(regression: Regression, levels: Floats, knees: Floats, high: float | None) -> Floats:
    """A row of amounts from each of the linear fit, the power law and the forest."""
    inputs = np.sinh(levels.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT)) * knees
    linear = regression.linear[0] + inputs @ regression.linear[1:]
    exponents = regression.power_law[0] + levels @ regression.power_law[1:]
    power_law = np.exp(exponents.clip(max=_LARGEST_EXPONENT)) - regression.offset
    # Trees read no more than they have seen, so above the range they rise with the power law.
    forest = _forest_mean(regression.forest, levels) + (power_law - (high or np.inf)).clip(0)
    return np.array([linear, power_law, forest]).clip(0)


def _forest_mean(forest: Forest, levels: Floats) -> Floats:
    nodes = np.tile(forest.roots, (len(levels), 1))
    while True:
        tested = np.take_along_axis(levels, forest.inputs[nodes], axis=1)
        below = forest.children[nodes, (tested > forest.thresholds[nodes]).astype(int)]
        if np.array_equal(below, nodes):
            return forest.values[nodes].mean(axis=1, dtype=float)
        nodes = below


def _findings(
    analyte: Analyte, regression: Regression, amounts: Floats, widths: Floats
) -> list[Finding]:
    offset = regression.offset
    lows, highs = (
        ((amounts + offset) * np.exp((error * widths).clip(max=_LARGEST_EXPONENT)) - offset).clip(0)
        for error in regression.errors
    )
    return [
        Finding(
            name=analyte.name,
            concentration=amount,
            unit=analyte.unit,
            low=low,
            high=high,
            over_range=amount > RANGE_MARGIN * (analyte.high or np.inf) or None,
        )
        for amount, low, high in np.column_stack([amounts, lows, highs]).tolist()
    ]
