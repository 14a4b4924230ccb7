"""Which report a path calls for."""

from collections.abc import Callable, Iterator
from pathlib import Path

from enose_daemon.analysis.survey import Survey
from enose_daemon.files.model_file import read_model
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.paths import first_bytes, mcap_files_in
from enose_daemon.files.recording import open_recording
from enose_daemon.service import journal, recorder
from enose_daemon.service.config import load_config
from enose_daemon.service.setup import load_setup
from enose_daemon.types.errors import InputError
from enose_daemon.types.progress import Progress
from enose_daemon.views.plotting import plotting
from enose_daemon.views.report.figures import STYLE
from enose_daemon.views.report.html import Html, note, page, section
from enose_daemon.views.report.journal import journal_sections
from enose_daemon.views.report.model import model_sections
from enose_daemon.views.report.recording import concentrations, recording_sections, traces


def report_on(
    subject: Path,
    model: Path | None,
    config: Path | None,
    samples: bool,
    options: ReadOptions,
    progress: Progress,
) -> str:
    """The page. `samples` adds a daemon's recorded samples to its journal."""
    if model and config:
        raise InputError("give --model or --config, not both: a config names its model")
    state_dir = subject.parent if subject.name == journal.FILE_NAME else subject
    if subject.suffix.casefold() == ".toml":
        config, state_dir = subject, load_config(subject).state_dir

    def survey(path: Path) -> Survey:
        setup = load_setup(config) if config and not model else None
        reader = read_model(model) if model else setup.model if setup else None
        recording = open_recording(path, options.for_model(reader) if reader else options)
        recording.on_progress = lambda share: progress(f"reading {path.name}", share)
        done = Survey(recording, reader, setup.config.alarm if setup else ())
        progress("drawing", 1.0)
        return done

    with plotting(STYLE):
        if config == subject or (state_dir / journal.FILE_NAME).is_file():
            kind, sections = "Journal", [*journal_sections(journal.read_journal(state_dir))]
            recorded = state_dir / recorder.FOLDER_NAME
            if samples and recorded.is_dir() and mcap_files_in(recorded):
                sections += _recorded(survey, recorded)
        elif not subject.is_dir() and first_bytes(subject).startswith(b"enose model "):
            kind, sections = "Model", [*model_sections(read_model(subject))]
        else:
            kind, sections = "Recording", [*recording_sections(survey(subject))]
    return page(f"{kind}: {subject.resolve().name}", sections)


def _recorded(survey: Callable[[Path], Survey], folder: Path) -> Iterator[Html]:
    try:
        done = survey(folder)
    except InputError as error:  # the journal is worth having without them
        yield section("Recorded samples", note(f"They could not be read: {error}"))
        return
    if done.model:
        told = note(
            "Read again from the start with the present model, on the device's clock. "
            "The tables above are what the daemon said at the time."
        )
        yield section("Recorded concentrations", told, *concentrations(done, done.model))
    yield section("Recorded traces", *traces(done))
