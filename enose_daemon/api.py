"""The Python API, for notebooks and scripts. The commands are thin layers over it.

Bad input raises `InputError`. `options` says what a file does not say itself, such as its rate.
`progress` is called with what is being done and the share that is done.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from enose_daemon.analysis.many_recordings import Analysis, analyze_many
from enose_daemon.analysis.responses import analyze_exposures
from enose_daemon.analysis.rows import Identification, identify_rows
from enose_daemon.files.exposures import read_exposure_log, recordings_in
from enose_daemon.files.labelling import find_labels
from enose_daemon.files.model_file import read_model, write_model
from enose_daemon.files.options import DEFAULT_OPTIONS, ReadOptions
from enose_daemon.files.paths import classes_by_folder, expand_folders
from enose_daemon.files.patterns import PatternTable
from enose_daemon.files.patterns import read_pattern_table as read_table
from enose_daemon.files.recording import Recording
from enose_daemon.files.recording import open_recording as read
from enose_daemon.pipeline import check_filter
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress, silent
from enose_daemon.types.stream import Response

if TYPE_CHECKING:
    from enose_daemon.calibration.flow import Calibration

__all__ = [
    "InputError",
    "ReadOptions",
    "analyze",
    "calibrate",
    "identify",
    "read",
    "read_model",
    "read_table",
    "subscribe",
    "write_model",
]

File = Path | str


def calibrate(
    *inputs: File,
    exposures: File | None = None,
    engine: Literal["forward", "discriminant"] | None = None,
    response: Response | None = None,
    extend: Model | File | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
) -> "Calibration":
    """Fit a model to pattern tables, recordings with labels or a log, or a folder of sniffs."""
    # Fitting needs scikit-learn, which takes seconds to load.
    from enose_daemon.calibration.colocation.flow import fit_to_reference
    from enose_daemon.calibration.flattery import copies_of_the_truth, on_copies
    from enose_daemon.calibration.flow import extend_model, fit_model
    from enose_daemon.calibration.lesson import load_examples

    known = _model(extend) if extend else None
    if known and (engine or response or options.channels):
        raise InputError("an extended model keeps its engine, its response and its channels")
    log = Path(exposures) if exposures else None
    paths = [Path(each) for each in inputs]
    lesson = load_examples(paths, log, options, progress, known)
    if lesson.settings and lesson.settings.kind == "colocation":
        if engine or response:
            raise InputError("beside a reference analyser, --engine and --response do not apply")
        return fit_to_reference(lesson, progress, known)
    if known:
        return extend_model(known, lesson, progress)
    if options.channels or not (copies := copies_of_the_truth(lesson.examples)):
        return fit_model(lesson, engine, response, progress)
    roles = options.roles | dict.fromkeys(map(escape, copies), "ignore")
    lesson = load_examples(paths, log, options.model_copy(update={"roles": roles}), progress)
    done = fit_model(lesson, engine, response, progress)
    return replace(done, advice=[on_copies(copies), *done.advice])


def identify(
    table: File | PatternTable | Floats,
    model: Model | File,
    *,
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
) -> Identification:
    """One result for each row of a table, or of an array in the order of the model's channels."""
    model = _model(model)
    if not model.reads_responses:
        raise InputError(
            "the model reads samples in time, and not the response to one exposure. "
            "Use `enose analyze` on recordings"
        )
    if isinstance(table, Path | str):
        table = read_table(table, options.for_model(model))
    return identify_rows(table, model, progress)


def analyze(
    *recordings: File | Recording,
    model: Model | File,
    exposures: File | None = None,
    whole: bool = False,
    each_exposure: bool = False,
    readings: bool = False,
    zero: bool = False,
    filter_removes: Sequence[str] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    progress: Progress = silent,
) -> Analysis:
    """Find and identify the events in recordings or, with `whole`, take each as one sniff.

    With `each_exposure`, each logged exposure is read against the air just before it instead.
    `zero` declares each recording's first air clean. `filter_removes` names the analytes that the
    device's reference air is free of.
    """
    model = _model(model)
    check_filter(model, filter_removes, "--filter-removes")
    options = options.for_model(model)
    log = Path(exposures) if exposures else None
    if log and not recordings:
        recordings = tuple(recordings_in(read_exposure_log(log, options, each_exposure)))
    others = log or options.reference
    opened = [recording for each in recordings for recording in _open(each, options, others)]
    if not opened:
        raise InputError("give at least one recording, or a log with a `recording` column")
    if whole + each_exposure + readings > 1:
        raise InputError("choose one of --whole, --each-exposure and --readings")
    paths = [Path(each) for each in recordings if isinstance(each, Path | str)]
    folders = classes_by_folder(paths) if whole or options.says_recording else {}
    labels = find_labels(
        opened,
        log,
        options,
        model.analytes,
        folders=folders,
        as_sniffs=whole,
        valve_times=each_exposure,
    )
    if each_exposure:
        return analyze_exposures(opened, model, labels.exposures, progress)
    return analyze_many(
        opened,
        model,
        labels,
        whole=whole,
        keep_readings=readings,
        zero=zero,
        filter_removes=filter_removes,
        jobs=jobs,
        cluster=cluster,
        progress=progress,
    )


def subscribe(
    endpoint: str, since: int | None = None, *, key: File | None = None
) -> Iterator[dict[str, Any]]:
    """A daemon's messages from now on or, with `since`, from after that `seq`."""
    from enose_daemon import client

    return client.subscribe(endpoint, since, key=Path(key) if key else None)


def _model(model: Model | File) -> Model:
    return model if isinstance(model, Model) else read_model(model)


def _open(source: File | Recording, options: ReadOptions, log: Path | None) -> list[Recording]:
    if isinstance(source, Recording):
        return [source]
    return [read(path, options) for path in expand_folders([Path(source)], but=log)]
