"""`enose report`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.cli.common.output import Flag, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.atomic import write_atomically
from enose_daemon.files.paths import first_bytes
from enose_daemon.types.errors import InputError, explaining, needing_extra
from enose_daemon.views.report import START


def report(
    subject: Path,
    *,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    model: Path | None = None,
    config: Path | None = None,
    exposures: Path | None = None,
    start: Annotated[str | None, Parameter(name="--from")] = None,
    end: Annotated[str | None, Parameter(name="--to")] = None,
    samples: bool = False,
    zero: Flag = False,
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
    exposures
        A log of what was in the air, to list beside what was read.
    start
        Leave out what is before this: seconds on the recording's clock, or a date such as
        "2026-03-14 09:30", which is UTC unless it has an offset.
    end
        Leave out what is after this.
    samples
        For a journal, also draw the raw samples that the daemon recorded.
    zero
        Take a recording's first air as clean, whatever it reads as.
    """
    output = output or Path(f"{subject.resolve().name}.html")
    _check_replaceable(output)
    with needing_extra("plots", "a report"):
        from enose_daemon.views.report.subjects import Request, report_on
        from enose_daemon.views.report.times import TimeRange

    times = TimeRange.parse(start, end)
    with progress_bar() as progress:
        request = Request(
            model, config, exposures, times, samples, zero, reading.options(), progress
        )
        text = report_on(subject, request)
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
