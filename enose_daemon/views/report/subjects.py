"""Which report a path calls for."""

import time
from dataclasses import dataclass
from pathlib import Path

from htpy import Node

from enose_daemon.analysis.accuracy import stretches_of
from enose_daemon.analysis.survey import Survey
from enose_daemon.files.labelling import Labels, find_labels
from enose_daemon.files.model_file import read_model
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.paths import first_bytes
from enose_daemon.files.recording import Recording, open_recording
from enose_daemon.pipeline import Site, first_air_of
from enose_daemon.service.config import load_config
from enose_daemon.service.setup import load_setup
from enose_daemon.service.storage import journal, recorder
from enose_daemon.types.errors import InputError
from enose_daemon.types.progress import Progress
from enose_daemon.views.plotting import plotting
from enose_daemon.views.report.figures import STYLE
from enose_daemon.views.report.html import note, page, section
from enose_daemon.views.report.journal import IncidentLog
from enose_daemon.views.report.model import model_sections
from enose_daemon.views.report.recording import recording_sections, traces
from enose_daemon.views.report.times import TimeRange


@dataclass(frozen=True)
class Request:
    """The options of `enose report`."""

    model: Path | None
    config: Path | None
    exposures: Path | None
    times: TimeRange
    samples: bool
    zero: bool
    options: ReadOptions
    progress: Progress


def report_on(subject: Path, request: Request) -> str:
    """The page. Raises InputError for a subject or an option that cannot be used."""
    state_dir = subject.parent if subject.name == journal.FILE_NAME else subject
    if is_config := subject.suffix.casefold() == ".toml":
        state_dir = load_config(subject).state_dir
    is_journal = is_config or (state_dir / journal.FILE_NAME).is_file()
    is_model = not (is_journal or subject.is_dir()) and first_bytes(subject).startswith(
        b"enose model "
    )
    if (is_journal or is_model) and (request.model or request.config or request.exposures):
        raise InputError(f"{subject}: --model, --config and --exposures are for a recording")
    if is_model and request.times != TimeRange():
        raise InputError(f"{subject}: a model has no times for --from and --to")
    with plotting(STYLE):
        if is_journal:
            return _incident_log(state_dir, request)
        if is_model:
            return page(f"Model: {subject.name}", [*model_sections(read_model(subject))])
        return page(f"Recording: {subject.resolve().name}", _recording(subject, request))


def _incident_log(state_dir: Path, request: Request) -> str:
    now = time.time()
    log = IncidentLog(journal.read_journal(state_dir), journal.read_periods(state_dir), now)
    sections = [*log.sections(request.times)]
    if request.samples:
        try:
            recording = _open(state_dir / recorder.FOLDER_NAME, request.options, request)
            told = note("All that the daemon has recorded, on the device's clock.")
            sections.append(
                section("Recorded traces", told, traces(Survey(recording, None, Site())))
            )
        except InputError as error:  # the journal is worth having without them
            sections.append(section("Recorded traces", f"They could not be read: {error}"))
    return page(f"Incident log: {log.instrument or state_dir.resolve().name}", sections)


def _recording(path: Path, request: Request) -> Node:
    if request.model and request.config:
        raise InputError("give --model or --config, not both: a config names its model")
    setup = load_setup(request.config) if request.config else None
    model = read_model(request.model) if request.model else setup.model if setup else None
    if request.exposures and not model:
        raise InputError("--exposures needs --model or --config, to read what is compared with it")
    options = request.options.for_model(model) if model else request.options
    recording = _open(path, options, request)
    labels = (
        find_labels([recording], request.exposures, options, model.analytes) if model else Labels()
    )
    if labels.exposures and labels.exposures[0].start is None:
        raise InputError(
            f"{request.exposures}: has no times, so there is nothing to list beside the readings"
        )
    first_air = first_air_of(recording.span()[0], labels.vouching_for(recording.path), request.zero)
    stretches = stretches_of(labels.exposures)
    span, moments = (request.times.start, request.times.end), [each.end for each in stretches]
    site = setup.site(first_air) if setup else Site(first_air=first_air)
    survey = Survey(recording, model, site, span, moments)
    request.progress("drawing", 1.0)
    return [*recording_sections(survey, stretches)]


def _open(path: Path, options: ReadOptions, request: Request) -> Recording:
    recording = open_recording(path, options)
    recording.on_progress = lambda share: request.progress(f"reading {path.name}", share)
    return recording
