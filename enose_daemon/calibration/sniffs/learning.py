"""Examples and settings from recordings that are each one sniff."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from enose_daemon.calibration.sniffs.labels import sniff_labels
from enose_daemon.files.recording import Recording
from enose_daemon.stream.sniff_pattern import exposure_span, is_still, sniff_pattern
from enose_daemon.stream.sniff_trace import Sniff
from enose_daemon.stream.sniffs import sniffs_in
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import DATED, Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.result import Result
from enose_daemon.types.sniff import SniffSettings
from enose_drivers.block import Stage

KNEE_SHARE = 0.1  # of a channel's usual value
KNEE_NOISES = 20.0


def learn_from_sniffs(
    recordings: Sequence[Recording],
    exposures: Sequence[Exposure],
    progress: Progress = silent,
    settings: SniffSettings | None = None,
) -> tuple[Examples, SniffSettings]:
    """One example for each cycle of each recording. All have the same channels, in one order.

    To extend a model, pass its `settings`.
    """
    analytes, amounts = sniff_labels([recording.path for recording in recordings], exposures)
    sniffs, groups = [], []
    for number, recording in enumerate(recordings):
        progress("reading sniffs", number / len(recordings))
        cycles = _read(recording)
        sniffs += cycles
        groups += [number] * len(cycles)
    settings = settings or learn_settings(sniffs)
    patterns = [
        _pattern(sniff, settings, recordings[group].path)
        for sniff, group in zip(sniffs, groups, strict=True)
    ]
    rows = {each.recording and each.recording.resolve(): each for each in exposures}
    logged = [rows[recording.path.resolve()] for recording in recordings]
    ages = np.array([each.age for each in logged], dtype=float)
    starts = np.array([min(trace.start for trace in sniff.traces.values()) for sniff in sniffs])
    examples = Examples(
        channels=tuple(recordings[0].channels),
        analytes=analytes,
        responses=np.array([pattern.response for pattern in patterns]),
        amounts=amounts[groups],
        groups=_file_groups(logged)[groups],
        ages=None if np.isnan(ages).any() else ages[groups],
        times=starts if starts.min() > DATED else None,
        runs=np.array(groups),
        histories=np.array([pattern.history for pattern in patterns]),
        kind="sniff",
    )
    return examples, settings


def _file_groups(logged: Sequence[Exposure]) -> Ints:
    """A number for each file's group. A file with none is a group by itself."""
    names = [exposure.group or number for number, exposure in enumerate(logged)]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    return np.array([numbers[name] for name in names])


def learn_settings(sniffs: Sequence[Sniff]) -> SniffSettings:
    """A stage counts only if every sniff has it."""
    stabilise, purge = (_usual_seconds(sniffs, stage) for stage in (Stage.REFERENCE, Stage.PURGE))
    lengths = np.diff([exposure_span(sniff, staged=stabilise + purge > 0) for sniff in sniffs])
    values = [sniff.means()[1] for sniff in sniffs]
    usual = np.ma.median(np.ma.masked_invalid([cells[0] for cells in values]), axis=0).filled(0)
    return SniffSettings(
        stabilise=stabilise,
        expose=float(np.median(lengths)),
        purge=purge,
        shortest=float(lengths.min()),
        knees=_knees(values, usual),
        usual=usual,
        restless=~np.any([is_still(cells) for cells in values], axis=0),
    )


def _knees(values: Sequence[Floats], usual: Floats) -> Floats:
    """A channel that rests near zero, or crosses it, has no meaningful ratio and is kept linear."""
    read = np.ma.masked_invalid(np.concatenate(values))
    noise = np.ma.median(np.abs(read[1:] - read[:-1]), axis=0).filled(0)
    crosses = (read * np.sign(usual) <= 0).mean(axis=0).filled(1) > 0.01
    knees = np.maximum(KNEE_SHARE * np.abs(usual), KNEE_NOISES * noise)
    knees = np.where(crosses, np.abs(read).max(axis=0).filled(0), knees)
    return np.where(knees > 0, knees, 1)


def _usual_seconds(sniffs: Sequence[Sniff], stage: Stage) -> float:
    seconds = [sniff.seconds(stage) for sniff in sniffs]
    return float(np.median(seconds)) if min(seconds) > 0 else 0.0


def _read(recording: Recording) -> list[Sniff]:
    cycles = sniffs_in(recording.blocks())
    sniffs = [sniff for sniff in cycles if sniff.seconds(Stage.SAMPLE) > 0]
    if not sniffs:
        raise InputError(
            f"{recording.path}: a sniff needs two samples or more of the sampled air, at "
            "different times. Record it again, or leave it out"
        )
    # A recording of many cycles may begin or end in the middle of one.
    stages = max(len(sniff.traces) for sniff in sniffs)
    return [sniff for sniff in sniffs if len(sniff.traces) == stages]


def _pattern(sniff: Sniff, settings: SniffSettings, path: Path) -> Pattern:
    subject = sniff_pattern(sniff, settings)
    if isinstance(subject, Result):
        raise InputError(f"{path}: {subject.reason}. Record it again, or leave it out")
    return subject
