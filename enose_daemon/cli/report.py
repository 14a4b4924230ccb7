"""`enose report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.cli.common.output import progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.atomic import write_atomically
from enose_daemon.files.paths import first_bytes
from enose_daemon.types.errors import InputError, explaining, needing_extra
from enose_daemon.views.report.html import START


def report(
    subject: Path,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    model: Path | None = None,
    config: Path | None = None,
    samples: bool = True,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Write one HTML file, which works offline, on a model, a recording or a daemon's journal.

    Parameters
    ----------
    subject
        A model, a recording, or a daemon's config or state folder.
    output
        The file to write. By default the subject's name with .html added, in this folder.
    model
        The model that reads a recording.
    config
        A config whose model reads a recording, and whose limits raise its alarms.
    samples
        For a journal, also read the samples that the daemon recorded.
    """
    output = output or Path(f"{subject.resolve().name}.html")
    _check_replaceable(output)
    with needing_extra("plots", "a report"):
        from enose_daemon.views.report.subjects import report_on

    with progress_bar() as progress:
        text = report_on(subject, model, config, samples, reading.options(), progress)
    with explaining(output, "write"):
        write_atomically(output, text.encode(errors="replace"))
    print(output)


def _check_replaceable(output: Path) -> None:
    if not output.parent.is_dir():
        raise InputError(f"{output}: there is no folder {output.parent}")
    if output.is_file() and (start := first_bytes(output)) and not start.startswith(START.encode()):
        raise InputError(
            f"{output}: exists and is not a report, so it is kept. Choose another name"
        )
