"""The engine that does best on held-out examples."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from enose_daemon.calibration.discriminant.recipes import discriminant_candidates
from enose_daemon.calibration.discriminant.uncertainty import held_out_limits, with_uncertainty
from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.calibration.forward.limits import detection_limits
from enose_daemon.calibration.projections.candidates import projection_candidates
from enose_daemon.calibration.sniffs.candidates import sniff_candidates
from enose_daemon.calibration.validation.candidate import Candidate
from enose_daemon.calibration.validation.folds import describe_folds, folds
from enose_daemon.calibration.validation.trial import Trial, merit, race, score_trials, within
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Engine
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.scores import Scores

EngineKind = Literal["forward", "discriminant"]

FORWARD = Candidate("forward model", fit_forward)
TIE = 1.0  # standard errors


class Choice(NamedTuple):
    engine: Engine
    analytes: tuple[Analyte, ...]  # with their detection limits
    scores: Scores | None  # None when the examples were too few to hold any out


def candidates_for(examples: Examples, engine: EngineKind | None = None) -> list[Candidate]:
    """What is worth trying on these examples. With nothing to hold out, the order decides."""
    if engine == "forward":
        return [FORWARD]
    sniffs = examples.kind == "sniff"
    candidates = sniff_candidates(examples) if sniffs else discriminant_candidates(examples)
    measured = all(analyte.unit is not None for analyte in examples.analytes)
    if examples.kind == "steady" and (not measured or len(examples.channels) > len(examples)):
        candidates = projection_candidates() + candidates
    if engine is None and measured and examples.kind != "tracking":
        return [FORWARD, *candidates]
    return candidates


def choose_engine(
    examples: Examples, engine: EngineKind | None = None, progress: Progress = silent
) -> Choice:
    """Cross-validate every candidate, then fit the winner to all the examples."""
    _require_examples(examples)
    candidates = {candidate.name: candidate for candidate in candidates_for(examples, engine)}
    splits = folds(examples)
    trials = race(list(candidates.values()), examples, splits, progress)
    finished = {name: done for name, done in trials.items() if done and len(done) == len(splits)}
    names = [_winner(examples, finished)] if finished else list(candidates)
    name, fitted = _first_that_fits([candidates[name] for name in names], examples, progress)
    won = finished.get(name, [])
    if fitted.kind == "forward":
        limits = detection_limits(fitted, examples.analytes)
    else:
        fitted, won = with_uncertainty(fitted.model_copy(update={"method": name}), examples, won)
        limits = held_out_limits(examples, won)
    analytes = with_limits(examples.analytes, limits)
    if not won:
        return Choice(fitted, analytes, None)
    tried = {n: score_trials(examples, done) for n, done in (trials | {name: won}).items() if done}
    told = {
        "method": name,
        "validation": describe_folds(examples, splits),
        "candidates": {n: scores.accuracy for n, scores in tried.items()},
    }
    return Choice(fitted, analytes, tried[name].model_copy(update=told))


def _first_that_fits(
    candidates: Sequence[Candidate], examples: Examples, progress: Progress
) -> tuple[str, Engine]:
    refusals = []
    for candidate in candidates:
        progress(f"fitting {candidate.name}", 0.99)
        try:
            return candidate.name, candidate.fit(examples)
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _require_examples(examples: Examples) -> None:
    if not (examples.amounts > 0).any():
        raise InputError("no example has a gas in it: give at least one exposure to each analyte")
    unseen = np.flatnonzero(~(examples.amounts > 0).any(axis=0))
    if len(unseen):
        names = ", ".join(examples.analytes[i].name for i in unseen)
        raise InputError(f"no example holds {names}: measure it, or leave it out")


def _winner(examples: Examples, finished: dict[str, list[Trial]]) -> str:
    """The forward engine wins a tie: it also reads mixtures that calibration never saw."""
    tied = within({name: merit(examples, done) for name, done in finished.items()}, TIE)
    if examples.kind == "sniff":  # their candidates are listed from the safest
        return next(name for name in finished if name in tied)
    return FORWARD.name if FORWARD.name in tied else tied[0]


def with_limits(analytes: Sequence[Analyte], limits: Sequence[float | None]) -> tuple[Analyte, ...]:
    return tuple(
        analyte.model_copy(update={"detection_limit": limit})
        for analyte, limit in zip(analytes, limits, strict=True)
    )
