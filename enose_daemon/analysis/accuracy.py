"""A model's results on a user's own labelled data, beside the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from enose_daemon.analysis.findings import Findings
from enose_daemon.calibration.colocation.pairing import (
    amounts_of,
    merged_analytes,
    pair_with_reference,
)
from enose_daemon.calibration.colocation.scores import score_amounts
from enose_daemon.calibration.scoring import score
from enose_daemon.files.labelling import Truth
from enose_daemon.files.labels import is_clean_air, label_key
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model
from enose_daemon.types.result import Result
from enose_daemon.types.scores import Scores
from enose_drivers.block import Block


@dataclass(frozen=True)
class Stretch:
    """A time in which the same gases were in the air."""

    start: float
    end: float
    exposures: Sequence[Exposure]


Case = tuple[Sequence[Exposure], Result]


def score_rows(
    model: Model, analytes: Sequence[Analyte], amounts: Floats, results: Sequence[Result]
) -> Scores | None:
    """Rows whose truth is not known are left out. Amounts count only where both sides have them."""
    ours = {label_key(analyte.name): analyte for analyte in model.analytes}
    compared = []
    for analyte in analytes:
        own = ours.pop(label_key(analyte.name), analyte)
        if own.unit and analyte.unit and own.unit != analyte.unit:
            raise InputError(
                f"{analyte.name} is in {analyte.unit} here, and in {own.unit} in the model"
            )
        compared.append(Analyte(name=own.name, unit=own.unit and analyte.unit))
    known = np.flatnonzero(~np.isnan(amounts).any(axis=1)).tolist()
    if not known:
        return None
    amounts = np.pad(amounts[known], ((0, 0), (0, len(ours))))
    return score([*compared, *ours.values()], amounts, [results[row] for row in known])


def score_cases(model: Model, cases: Sequence[Case]) -> Scores | None:
    gases = [
        [e for e in exposures if not is_clean_air(e.analyte) and e.concentration != 0]
        for exposures, _ in cases
    ]
    analytes = {
        label_key(e.analyte): Analyte(name=e.analyte, unit=e.unit) for g in gases for e in g
    }
    places = {key: place for place, key in enumerate(analytes)}
    amounts = np.zeros((len(cases), len(analytes)))
    for row, exposures in zip(amounts, gases, strict=True):
        for exposure in exposures:
            row[places[label_key(exposure.analyte)]] += exposure.concentration or 1.0
    return score_rows(model, list(analytes.values()), amounts, [result for _, result in cases])


def score_readings(
    model: Model, found: Sequence[Findings], truths: Mapping[Path, Truth]
) -> Scores | None:
    """Against a reference analyser, with the readings averaged over each of its periods."""
    compared = [(each, truths[each.recording]) for each in found if each.recording in truths]
    names = [analyte.name for analyte in model.analytes]
    recordings = [
        ArrayRecording(
            names, Block(table[:, 0], table[:, 1:]), None, each.recording, reports_gaps=False
        )
        for each, _ in compared
        if (table := each.readings) is not None
    ]
    if not recordings:
        return None
    pairs = pair_with_reference(recordings, [truth for _, truth in compared])[0]
    merged_analytes([model.analytes, pairs.analytes])  # their units must agree
    truth = amounts_of(model.analytes, pairs.analytes, pairs.amounts)
    read = pairs.responses[:, : len(names)]
    return score_amounts(model.analytes, truth, read) if np.isfinite(truth + read).any() else None


def stretches_of(exposures: Sequence[Exposure]) -> list[Stretch]:
    """In order of time, and without the clean air between them."""
    waiting = sorted(exposures, key=lambda exposure: -(exposure.start or 0.0))
    edges = sorted({time for e in exposures for time in (e.start, e.end) if time is not None})
    stretches, current = [], list[Exposure]()
    for start, end in pairwise(edges):
        while waiting and (waiting[-1].start or 0.0) <= start:
            current = [*current, waiting.pop()]
        if current := [exposure for exposure in current if (exposure.end or 0.0) > start]:
            stretches.append(Stretch(start, end, current))
    return stretches


def cases_of(findings: Findings, stretches: Sequence[Stretch]) -> list[Case]:
    """A stretch is judged by its own event, or by its last reading if it has none to itself.

    An event that meets no stretch is a case too, in which the truth is clean air.
    """
    starts, ends = np.array([(s.start, s.end) for s in stretches]).reshape(-1, 2).T
    answers, strays, answered = list(findings.at_moments), list[Case](), set[int]()
    for event in findings.results:
        first = int(np.searchsorted(ends, event.detected_at or 0.0, "right"))
        last = int(np.searchsorted(starts, event.end or 0.0))
        if last <= first:
            strays.append(((), event))
        elif last == first + 1 and first not in answered:
            answers[first] = event
            answered.add(first)
    return [*zip((stretch.exposures for stretch in stretches), answers, strict=True), *strays]
