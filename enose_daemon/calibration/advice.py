"""What a calibration lacks, and what to measure next."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

import numpy as np

from enose_daemon.calibration.lesson import Lesson
from enose_daemon.files.columns import listed, with_role
from enose_daemon.types.data import Bools
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.scores import Scores
from enose_daemon.types.stream import StreamSettings

ENOUGH_EXPOSURES = 5
_NARROW_RANGE = 1.5  # the greatest amount over the least
_POOR_SHARE = 0.8
_NOTABLE_SHARE = 0.1
_MOST_CONFUSIONS = 5
_DEVIATIONS_OF_CHANCE = 3.0
_UNTESTED = (
    "Nothing could be held out, so the model's accuracy is not known. "
    "That takes two separate exposures of a gas."
)


def advise(model: Model, lesson: Lesson, is_extension: bool = False) -> list[str]:
    """Sentences for the user, the most pressing first."""
    examples = lesson.examples
    advice = [] if is_extension else list(_on_coverage(examples, lesson.settings is None))
    if model.scores:
        advice += () if is_extension else _on_untested(model.scores)
        advice += _on_confusions(model.scores)
        advice += _on_weak_analytes(model, model.scores)
    else:
        advice.insert(0, _UNTESTED)
    advice += _on_channels(examples)
    if model.stream is None:
        advice.append(
            "This model reads tables only. To use it in `run` and `analyze`, calibrate with "
            "--response dR/R0 or --response dR, whichever the table holds."
        )
    elif lesson.settings is None and not is_extension:
        advice += _on_scale(model, lesson)
    return advice


def on_misses(model: Model) -> Iterator[str]:
    """That the model misses its own exposures, which comes before all other advice."""
    replay = model.scores and model.scores.replay
    if replay and replay.noticed < (1 - _NOTABLE_SHARE) * replay.exposures:
        yield (
            f"This model missed {replay.exposures - replay.noticed} of its own {replay.exposures} "
            "exposures, and will miss such gas in use. Check the log's times against a plot "
            "(`enose report`). Start each recording with clean air, let the sensors recover "
            "between exposures, and make the weakest ones stronger or longer."
        )


def _on_scale(model: Model, lesson: Lesson) -> Iterator[str]:
    """Nothing in a table's numbers tells a fraction from a percentage."""
    is_ratio = isinstance(model.stream, StreamSettings) and model.stream.response == "dR/R0"
    if is_ratio and not any(column.unit for column in with_role(lesson.columns, "channel")):
        largest = float(f"{np.nanmax(np.abs(lesson.examples.responses)):.3g}")
        yield (
            f"The largest response, {largest:g}, is taken as a change of {100 * largest:g}%. "
            "If the table is in per cent or ppm, say so, as in --unit 's*=%', "
            "or gas will read as clean air."
        )


def _on_coverage(examples: Examples, is_table: bool) -> Iterator[str]:
    present = examples.amounts > 0
    counts = [len(np.unique(examples.groups[rows])) for rows in present.T]
    pairs = zip(examples.analytes, counts, strict=True)
    if few := [f"{analyte.name} ({count})" for analyte, count in pairs if count < ENOUGH_EXPOSURES]:
        yield f"Too few separate exposures of {listed(few)}. Measure {ENOUGH_EXPOSURES} or more."
    measured = [a for a in examples.analytes if a.low is not None and a.high is not None]
    if narrow := [a.name for a in measured if (a.high or 0) < _NARROW_RANGE * (a.low or 0)]:
        yield (
            f"Only one level of {listed(narrow)}, so any other amount will be misread. "
            "Measure three or more, across your range."
        )
    if len(measured) > 1 and not np.any(present.sum(axis=1) > 1):
        yield "No mixture was measured, so none was tested. Add a few pairs of gases."
    if (is_table or examples.kind == "sniff") and present.any(axis=1).all():
        yield "No example is of clean air. Add a few, with every amount 0 or the label `blank`."


def _on_untested(scores: Scores) -> Iterator[str]:
    if names := [score.name for score in scores.analytes if not score.count]:
        yield f"The accuracy says nothing of {listed(names)}: no exposure could be held out."


def _on_confusions(scores: Scores) -> Iterator[str]:
    totals = Counter[str]()
    for entry in scores.confusion:
        totals[entry.truth] += entry.count
    mistakes = [
        entry
        for entry in scores.confusion
        if entry.found != entry.truth
        and entry.count >= max(2, _NOTABLE_SHARE * totals[entry.truth])
    ]
    for entry in mistakes[:_MOST_CONFUSIONS]:
        remedy = {
            "in doubt": "Measure it and its look-alikes more, or add a sensor that parts them.",
            "none": "Its weakest exposures are below what the array detects.",
            "unknown": "Its exposures vary too much. Check them in the log, and repeat them.",
            "invalid": "Too many channels had no value.",
        }.get(entry.found, "Measure both again, or add a sensor that tells them apart.")
        truth, found = ("clean air" if n == "none" else n for n in (entry.truth, entry.found))
        read = found if entry.found == "in doubt" else f"read as {found}"
        yield f"{truth} was {read} in {entry.count} of {totals[entry.truth]}. {remedy}"


def _on_weak_analytes(model: Model, scores: Scores) -> Iterator[str]:
    weak = [s for s in scores.analytes if s.right is not None and s.right < _POOR_SHARE]
    if weak:
        names = [score.name for score in sorted(weak, key=lambda score: score.right or 0.0)]
        yield f"Measure next: {listed(names)}, right in under {_POOR_SHARE:.0%} of cases."
    limits = [(a, a.detection_limit) for a in model.analytes if a.detection_limit and a.low]
    faint = [f"{a.name} ({limit:.3g} {a.unit})" for a, limit in limits if limit > (a.low or 0)]
    if faint:
        yield f"Exposures below the detection limit teach little: {listed(faint)}."


def _on_channels(examples: Examples) -> Iterator[str]:
    responses = np.ma.masked_invalid(examples.responses)
    dead = np.isnan(examples.responses).all(axis=0)
    still = np.ma.filled(responses.max(axis=0) == responses.min(axis=0), False) & (
        len(examples) > 1
    )
    # The shape of a sniff or a transient can tell gases apart where its size does not.
    deaf = _are_deaf(examples) & (examples.kind == "steady")
    reasons = ["have no values", "never change", "answer no gas above their noise"]
    faults = np.select([dead, still, deaf], reasons, "")
    for reason in reasons:
        if names := list(compress(examples.channels, faults == reason)):
            yield f"Useless channels, which {reason}: {listed(names)}."


def _are_deaf(examples: Examples) -> Bools:
    """Whether the gases explain no more of each channel than chance would, by an F test."""
    shares = examples.amounts / np.maximum(examples.amounts.max(axis=0), np.finfo(float).tiny)
    causes = np.column_stack([np.ones(len(examples)), examples.amounts > 0, shares])
    responses = np.ma.masked_invalid(examples.responses)
    centred = (responses - responses.mean(axis=0)).filled(0.0)
    weights, _, rank, _ = np.linalg.lstsq(causes, centred)
    explained = np.sum((causes @ weights) ** 2, axis=0)
    left, used, spare = np.sum(centred**2, axis=0) - explained, max(1, rank - 1), len(causes) - rank
    chance = 1 + _DEVIATIONS_OF_CHANCE * np.sqrt(2 / used)
    return (explained * spare < chance * left * used) & (spare >= 2 * rank)
