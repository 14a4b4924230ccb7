"""Whatever a user gives to learn from, as examples: tables, recordings or sniffs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.calibration.sniffs.learning import learn_from_sniffs
from enose_daemon.calibration.tables import join_tables, places_of
from enose_daemon.files.columns import Column
from enose_daemon.files.exposures import exposures_from_folders, log_beside, read_exposure_log
from enose_daemon.files.matching import match_exposures
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.own_logs import own_exposures
from enose_daemon.files.paths import expand_folders
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import Recording, open_recording
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model, Settings
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.sniff import SniffSettings


@dataclass(frozen=True)
class Lesson:
    examples: Examples
    settings: Settings | None  # None for tables
    paths: Sequence[Path]
    columns: Sequence[Column]  # of the first file
    unit: str | None
    device: str | None = None


def load_examples(
    inputs: Sequence[Path],
    exposures: Path | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    like: Model | None = None,
) -> Lesson:
    """Channels are those of the first file or, to extend a model, those of `like`."""
    options = options.for_model(like) if like else options
    paths = expand_folders(inputs, but=exposures)
    rows = read_exposure_log(exposures, options) if exposures else exposures_from_folders(inputs)
    paths = paths or list(dict.fromkeys(row.recording for row in rows if row.recording))
    if not paths:
        raise InputError("give pattern tables, recordings and their log, or a folder of sniffs")
    logs = {log_beside(path) for path in paths} if not exposures and not rows else set()
    has_own_logs = any(log.is_file() for log in logs)
    if not exposures and not rows and not has_own_logs:
        tables = [read_pattern_table(path, options).require_truth() for path in paths]
        return Lesson(join_tables(tables, like), None, paths, tables[0].columns, tables[0].unit)
    paths = [path for path in paths if path not in logs]
    recordings = _open_alike(paths, options, like, progress)
    if has_own_logs:
        rows = own_exposures(recordings, options)
    else:
        rows = match_exposures(recordings, rows, exposures or inputs[0])
    examples, settings = _learn(recordings, rows, like, progress)
    first = recordings[0]
    return Lesson(examples, settings, paths, first.columns, first.unit, first.device)


def _open_alike(
    paths: Sequence[Path], options: ReadOptions, like: Model | None, progress: Progress
) -> list[Recording]:
    recordings: list[Recording] = []
    for path in paths:
        progress("opening files", len(recordings) / len(paths))
        recording = open_recording(path, options)
        first = recordings[0] if recordings else recording
        recordings.append(recording.select(places_of(recording, like or first)))
    return recordings


def _learn(
    recordings: Sequence[Recording],
    rows: Sequence[Exposure],
    like: Model | None,
    progress: Progress,
) -> tuple[Examples, Settings]:
    known = like.stream if like else None
    are_sniffs = rows[0].start is None
    if like and are_sniffs != (known is not None and known.kind == "sniff"):
        raise InputError(
            f"{recordings[0].path}: sniffs extend only a model of sniffs, and nothing else does"
        )
    if isinstance(known, SniffSettings):
        return learn_from_sniffs(recordings, rows, progress, known)
    if are_sniffs:
        return learn_from_sniffs(recordings, rows, progress)
    return learn_from_recordings(recordings, rows, progress, known)
