"""`enose export`."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.cli.common.output import progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.atomic import replacing
from enose_daemon.files.columns import listed, with_role
from enose_daemon.files.paths import check_not_an_input, mcap_files_in
from enose_daemon.files.recording import open_recording
from enose_daemon.files.writing import RecordingWriter
from enose_daemon.service.wording import printable
from enose_daemon.types.errors import InputError, explaining
from enose_drivers.text.roles import LABEL_ROLES


def export(
    recording: Path,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    reading: Reading = DEFAULT_READING,
) -> None:
    """Write any readable recording as plain CSV, with its values and their order unchanged.

    Parameters
    ----------
    recording
        A file, or a daemon's folder of MCAP files.
    output
        The CSV file to write.
    """
    source = open_recording(recording, reading.options())
    check_not_an_input(output, mcap_files_in(recording) if recording.is_dir() else [recording])
    for column in source.columns:
        if (
            column.role in ("time", "stage", "temperature", "humidity")
            and column.role in source.channels
        ):
            raise InputError(f"{recording}: {column} would replace the channel named {column.role}")
    units = [column.unit for column in with_role(source.columns, "channel")]
    order = [c.name if c.role == "channel" else c.role for c in source.columns]
    with explaining(output, "write"), replacing(output) as file, progress_bar() as progress:
        source.on_progress = partial(progress, "exporting")
        writer = RecordingWriter(file, source.channels, units, order)
        for block in source.blocks():
            writer.write(block)
    unwritten = [c for c in source.columns if c.role in ("ignore", *LABEL_ROLES) and any(c.head)]
    if dropped := [f"{c} ({c.why if c.role == 'ignore' else c.role})" for c in unwritten]:
        note = f"{recording}: left out {listed(dropped, 100)}. --role NAME=channel keeps one"
        print(printable(note), file=sys.stderr)
