"""Whatever a user gives to learn from, as examples: tables, recordings or sniffs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from enose_daemon.calibration.colocation.pairing import pair_with_reference
from enose_daemon.calibration.recordings.learning import learn_from_recordings
from enose_daemon.calibration.sniffs.learning import learn_from_sniffs
from enose_daemon.calibration.tables import join_tables, places_of
from enose_daemon.files.columns import Column
from enose_daemon.files.exposures import log_beside, read_exposure_log, recordings_in
from enose_daemon.files.formats.bosch import is_bosch
from enose_daemon.files.labelling import Truth, exposures_of, require_clean_air, require_truth
from enose_daemon.files.matching import match_exposures
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.own_logs import own_exposures
from enose_daemon.files.paths import classes_by_folder, expand_folders
from enose_daemon.files.patterns import read_pattern_table
from enose_daemon.files.recording import Recording, open_recording
from enose_daemon.types.colocation import CLIMATE_INPUTS, ColocationSettings
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.exposure import Exposure
from enose_daemon.types.model import Model, Settings
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.sniff import SniffSettings
from enose_drivers.names import heater_copies


@dataclass(frozen=True)
class Lesson:
    examples: Examples
    settings: Settings | None  # None for tables
    paths: Sequence[Path]
    columns: Sequence[Column]  # of the first file
    unit: str | None
    device: str | None = None
    recordings: Sequence[Recording] = ()
    exposures: Sequence[Exposure] = ()  # each with the path of one of the recordings


def load_examples(
    inputs: Sequence[Path],
    exposures: Path | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
    like: Model | None = None,
) -> Lesson:
    """Channels are those of the first file or, to extend a model, those of `like`."""
    options = options.for_model(like) if like else options
    rows = read_exposure_log(exposures, options) if exposures else []
    paths = expand_folders(inputs, but=exposures or options.reference) or recordings_in(rows)
    if not paths:
        raise InputError("give pattern tables, recordings and their log, or a folder of sniffs")
    logs = {log_beside(path) for path in paths}
    folders = classes_by_folder(inputs)
    has_own_logs = not (exposures or folders or options.file_names) and any(map(Path.is_file, logs))
    is_colocated = like is not None and like.engine.kind == "colocation"
    if is_colocated and (exposures or has_own_logs or options.kind == "table"):
        raise InputError("only a later visit to a reference analyser extends this model")
    are_recordings = exposures or has_own_logs or folders or options.says_recording or is_colocated
    if options.kind == "table" or not (are_recordings or is_bosch(paths[0])):
        return _from_tables(paths, options, like)
    paths = [path for path in paths if path not in logs]
    recordings = _open_alike(paths, options, like, progress)
    if exposures:
        rows = match_exposures(recordings, rows, exposures)
    elif has_own_logs:
        rows = own_exposures(recordings, options)
    else:
        truths = [require_truth(each, options, folders.get(each.path)) for each in recordings]
        if is_colocated or (not like and any(truth.is_measured for truth in truths)):
            return _beside_reference(recordings, truths, like)
        if any(truth.is_measured for truth in truths):
            raise InputError(
                f"{paths[0]}: the model was not calibrated beside a reference analyser"
            )
        if not (as_sniffs := all(truth.is_one_sniff for truth in truths)):
            require_clean_air(truths, paths[0])
        recordings, rows = exposures_of(recordings, truths, as_sniffs)
    recordings, rows = _sensor_by_sensor(recordings, rows)
    recordings = [each.select(places_of(each, like or recordings[0])) for each in recordings]
    examples, settings = _learn(recordings, rows, like, progress)
    first = recordings[0]
    return Lesson(
        examples, settings, paths, first.columns, first.unit, first.device, recordings, rows
    )


def _from_tables(paths: Sequence[Path], options: ReadOptions, like: Model | None) -> Lesson:
    if options.file_names or options.reference:
        raise InputError("--file-names and --reference are for recordings, and not for tables")
    tables = [read_pattern_table(path, options) for path in paths]
    for table in tables:
        if options.kind is None and table.analytes and table.is_time_series:
            raise InputError(
                f"{table.path}: its rows look like samples in time. Give --as recording if they "
                "are, or --as table if each is the response to one exposure"
            )
        table.require_truth()
    return Lesson(join_tables(tables, like), None, paths, tables[0].columns, tables[0].unit)


def _beside_reference(
    recordings: Sequence[Recording], truths: Sequence[Truth], like: Model | None
) -> Lesson:
    first = recordings[0].copies()[0]
    alike = [each.select(places_of(each, like or first)) for each in recordings]
    examples, settings = pair_with_reference(alike, truths)
    channels = (*(like or first).channels, *CLIMATE_INPUTS)
    paths = [recording.path for recording in recordings]
    return Lesson(
        replace(examples, channels=channels),
        settings,
        paths,
        first.columns,
        first.unit,
        first.device,
    )


def _open_alike(
    paths: Sequence[Path], options: ReadOptions, like: Model | None, progress: Progress
) -> list[Recording]:
    recordings: list[Recording] = []
    for path in paths:
        progress("opening files", len(recordings) / len(paths))
        recordings.append(open_recording(path, options))
        if not like and not heater_copies(recordings[0].channels):
            # A channel of the first file is one in the others too, even where it is empty.
            options = options.model_copy(update={"model_channels": recordings[0].channels})
    return recordings


def _sensor_by_sensor(
    recordings: Sequence[Recording], rows: Sequence[Exposure]
) -> tuple[list[Recording], list[Exposure]]:
    """Each copy in a kit is a recording of its own, so that the model suits any one of them."""
    copies = {recording.path: recording.copies() for recording in recordings}
    exposures = []
    for row in rows:
        own = copies[row.recording or recordings[0].path]
        group = row.group or (f"{row.recording} {row.start}" if len(own) > 1 else None)
        exposures += [replace(row, recording=copy.path, group=group) for copy in own]
    return [copy for own in copies.values() for copy in own], exposures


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
    assert not isinstance(known, ColocationSettings)
    if isinstance(known, SniffSettings):
        return learn_from_sniffs(recordings, rows, progress, known)
    if are_sniffs:
        return learn_from_sniffs(recordings, rows, progress)
    return learn_from_recordings(recordings, rows, progress, known)
