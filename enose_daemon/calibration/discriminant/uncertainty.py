"""Intervals, the limits of doubt and of strangers, and detection limits, from held-out examples."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from enose_daemon.calibration.discriminant.fit import UNTESTED_SPREAD, USUAL_CONFIDENCE
from enose_daemon.calibration.validation.trial import Trial, held_out, marks_of
from enose_daemon.inference.discriminant.estimates import Estimate, Estimator
from enose_daemon.inference.discriminant.steps import apply, squared_distances
from enose_daemon.inference.solver import Solver
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.examples import Examples
from enose_daemon.types.result import LEAST_CANDIDATE, Result

COVERAGE = 0.9
FEW_ERRORS = 30  # an analyte with so many weighs its own as much as those of all analytes
LEAST_SPREAD = 0.02
KNOWN_SHARE = 0.99
REACH_MARGIN = 1.25
# Examples that are all alike understate how far the next may be. An even mixture of two classes is
# half of their gap from each, and must stay a stranger.
SHARE_OF_CLASS_GAP = 1 / 3
USUAL_SHARE = 0.9
# The confidence is the least of these at which few enough held-out rows are named wrongly.
CONFIDENCES = (0.6, USUAL_CONFIDENCE, 0.7)
MOST_WRONG = 0.05


def with_uncertainty(
    engine: DiscriminantEngine, examples: Examples, trials: Sequence[Trial]
) -> tuple[DiscriminantEngine, list[Trial]]:
    """The engine with its intervals and limits set, and its trials as they would be with those."""
    if not trials:
        return with_reaches_by_classes(engine, _usual_gap(engine)), []
    estimates = [
        estimate
        for trial in trials
        if trial.engine.kind == "discriminant"
        for estimate in Estimator(trial.engine).estimate(examples[trial.rows].patterns())
    ]
    distances = np.array([each.distance for each in estimates if np.isfinite(each.distance)])
    least = max(_reach(distances), _between_amounts(engine)) or _usual_gap(engine)
    engine = with_reaches_by_classes(engine, least)
    usual = float(np.quantile(distances, USUAL_SHARE)) if len(distances) else 0.0
    limits = {
        "reach": engine.reach,
        "doubtful_reach": engine.doubtful_reach,
        "usual_distance": max(usual, engine.reach / 2),
        "confidence": engine.confidence and _confidence(examples, trials, estimates),
    }
    spreads, redone = _spreads(examples, trials), []
    for trial in trials:
        seen = [analyte in trial.analytes for analyte in examples.analytes]
        own = {"spreads": spreads[:, seen]}
        tried = trial.engine.model_copy(update=limits | own)
        results = Solver(trial.analytes, tried).solve(examples[trial.rows].patterns())
        redone.append(trial._replace(engine=tried, results=results))
    return engine.model_copy(update=limits | {"spreads": spreads}), redone


def with_reaches_by_classes(engine: DiscriminantEngine, least: float) -> DiscriminantEngine:
    """The engine with a reach of `least` or more, on the scale of the distances between its gases.

    A tracked recording passes from one class to the next, and so has no gaps to go by.
    """
    nearest, typical = (0.0, 0.0) if engine.memory.kind == "tracking" else _class_gaps(engine)
    update = {
        "reach": max(least, SHARE_OF_CLASS_GAP * nearest),
        "doubtful_reach": SHARE_OF_CLASS_GAP * typical if engine.confidence else 0.0,
    }
    return engine.model_copy(update=update)


def held_out_limits(examples: Examples, trials: Sequence[Trial]) -> list[float | None]:
    """The least calibrated amount from which, up to its double, half were not read as clean air."""
    rows, results = held_out(trials) if trials else (np.zeros(0, dtype=np.int64), [])
    missed = np.array([_may_be_clean(result) for result in results], dtype=bool)
    return [
        None if analyte.unit is None else _least_seen(column, column[rows], missed)
        for analyte, column in zip(examples.analytes, examples.amounts.T, strict=True)
    ]


def _may_be_clean(result: Result) -> bool:
    chance = (result.probabilities or {}).get("none", 0.0)
    return result.status == "none" or (result.in_doubt and chance >= LEAST_CANDIDATE)


def _least_seen(calibrated: Floats, tested: Floats, missed: Bools) -> float:
    levels = np.unique(calibrated[calibrated > 0])
    for level in levels:
        near = (level <= tested) & (tested <= 2 * level)
        if 2 * missed[near].sum() <= near.sum():
            return float(level)
    return float(levels[-1])


def _spreads(examples: Examples, trials: Sequence[Trial]) -> Floats:
    rows, results = held_out(trials)
    names = [analyte.name for analyte in examples.analytes]
    cases = [
        (len(result.analytes) > 1, names.index(finding.name), finding.concentration / truth)
        for amounts, result in zip(examples.amounts[rows], results, strict=True)
        for finding in result.analytes
        if finding.concentration and (truth := amounts[names.index(finding.name)])
    ]
    mixed, analyte, ratio = np.array(cases, dtype=float).reshape(-1, 3).T
    errors = np.abs(np.log(ratio))
    overall = _covering(errors, UNTESTED_SPREAD, weight=3)
    pooled = [_covering(errors[mixed == kind], overall) for kind in (0, 1)]
    spreads = [
        [
            _covering(errors[(mixed == kind) & (analyte == i)], pooled[kind])
            for i in range(len(names))
        ]
        for kind in (0, 1)
    ]
    return np.maximum(spreads, LEAST_SPREAD)


def _covering(errors: Floats, otherwise: float, weight: int = FEW_ERRORS) -> float:
    """The error that 90 % stay under, drawn toward `otherwise` when there are few."""
    if not len(errors):
        return otherwise
    own = np.quantile(errors, COVERAGE, method="weibull")
    return float((len(errors) * own + weight * otherwise) / (len(errors) + weight))


def _confidence(examples: Examples, trials: Sequence[Trial], estimates: list[Estimate]) -> float:
    named = marks_of(examples, trials).guessed
    sure = np.array([1.0 if e.probabilities is None else e.probabilities.max() for e in estimates])
    # Only held-out periods show what drift does, so only they may lower it.
    allowed = CONFIDENCES[examples.ages is None :]
    safe = (each for each in allowed if np.mean(~named & (sure >= each)) <= MOST_WRONG)
    return next(safe, CONFIDENCES[-1])


def _reach(distances: Floats) -> float:
    if not len(distances):
        return 0.0
    # The largest of a few distances says little about the next.
    margin = REACH_MARGIN + 3 / len(distances)
    return margin * float(np.quantile(distances, KNOWN_SHARE))


def _between_amounts(engine: DiscriminantEngine) -> float:
    """How far a gas can be from its examples, at an amount between two calibrated ones."""
    amounts, gaps = engine.memory.amounts, [0.0]
    points, alone = apply(engine.novelty, engine.memory.inputs), (amounts > 0).sum(axis=1) == 1
    for column in amounts.T:
        levels = [points[alone & (column == x)] for x in np.unique(column[alone & (column > 0)])]
        gaps += [squared_distances(low, high).min() for low, high in pairwise(levels)]
    return REACH_MARGIN * float(np.sqrt(np.quantile(gaps, KNOWN_SHARE))) / 2


def _class_gaps(engine: DiscriminantEngine) -> tuple[float, float]:
    """How far an example of a gas usually is from the nearest of another gas, and from any."""
    gassy = engine.memory.amounts.any(axis=1)
    points = apply(engine.novelty, engine.memory.inputs[gassy])
    _, labels = np.unique(engine.memory.amounts[gassy] > 0, axis=0, return_inverse=True)
    if not labels.any():
        return 0.0, 0.0
    gaps, differ = np.sqrt(squared_distances(points, points)), labels[:, None] != labels
    nearest = gaps.min(axis=1, where=differ, initial=np.inf)
    return float(np.median(nearest)), float(np.median(gaps[differ]))


def _usual_gap(engine: DiscriminantEngine) -> float:
    """With nothing held out: how far an example usually is from its nearest different one."""
    points = np.unique(apply(engine.novelty, engine.memory.inputs), axis=0)
    if len(points) < 2:
        return 0.1 * float(np.sqrt(points.shape[1]))
    gaps = squared_distances(points, points) + np.diag(np.full(len(points), np.inf))
    return float(np.sqrt(np.median(gaps.min(axis=1))))
