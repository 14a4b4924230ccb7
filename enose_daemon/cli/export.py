"""`enose export`."""

import math
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import numpy as np
from cyclopts import Parameter

from enose_daemon.cli.common.output import Flag, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.atomic import replacing
from enose_daemon.files.columns import listed, with_role
from enose_daemon.files.labels import is_clean_air
from enose_daemon.files.options import ReadOptions
from enose_daemon.files.paths import check_not_an_input, mcap_files_in
from enose_daemon.files.recording import Recording, open_recording
from enose_daemon.files.writing import RecordingWriter, as_text, csv_line, heading
from enose_daemon.service.wording import printable
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError, explaining
from enose_daemon.types.model import columns_of
from enose_daemon.types.result import class_name
from enose_daemon.types.stream import Response
from enose_drivers.text.roles import LABEL_ROLES

if TYPE_CHECKING:
    from enose_daemon.files.labelling import Truth


def export(
    *recordings: Path,
    output: Annotated[Path, Parameter(alias="-o")],
    responses: Flag = False,
    exposures: Path | None = None,
    response: Response = "dR/R0",
    reading: Reading = DEFAULT_READING,
) -> None:
    """Write any readable recording as plain CSV, with a row for each sample.

    Parameters
    ----------
    recordings
        A file, or a daemon's folder of MCAP files. With --responses, any number of them.
    output
        The CSV file to write.
    responses
        Write a pattern table instead, with each exposure's response to the air just before it.
    exposures
        The log of the valve's times, for --responses, unless the recordings have labels or stages.
    response
        Whether a response is a relative change or a difference.
    """
    if not recordings or (not responses and (exposures or len(recordings) > 1)):
        raise InputError("give one recording, or --responses with recordings and their log")
    files = [file for p in recordings for file in (mcap_files_in(p) if p.is_dir() else [p])]
    check_not_an_input(output, [*files, *filter(None, [exposures])])
    sources = [open_recording(path, reading.options()) for path in recordings]
    with explaining(output, "write"), replacing(output) as file, progress_bar() as progress:
        for source in sources:
            source.on_progress = partial(progress, f"reading {source.path.name}")
        if responses:
            _write_responses(file, sources, exposures, response, reading.options())
        else:
            _write_samples(file, sources[0], reading.options())
    unwritten = (
        ("ignore",) if responses or reading.options().says_recording else ("ignore", *LABEL_ROLES)
    )
    columns = [c for c in sources[0].columns if c.role in unwritten and any(c.head)]
    if dropped := [f"{c} ({c.why if c.role == 'ignore' else c.role})" for c in columns]:
        note = f"{recordings[0]}: left out {listed(dropped, 100)}. --role NAME=channel keeps one"
        print(printable(note), file=sys.stderr)


def _write_samples(file: BinaryIO, source: Recording, options: ReadOptions) -> None:
    from enose_daemon.files.labelling import require_truth

    for column in source.columns:
        is_written = column.role in ("time", "stage", "temperature", "humidity")
        if is_written and column.role in source.channels:
            raise InputError(
                f"{source.path}: {column} would replace the channel named {column.role}"
            )
    units = [column.unit for column in with_role(source.columns, "channel")]
    order = [c.name if c.role == "channel" else c.role for c in source.columns]
    writer = RecordingWriter(file, source.channels, units, order)
    truth = require_truth(source, options) if options.says_recording else None
    for block in source.blocks():
        writer.write(block, _label_columns(truth, block.times) if truth else None)


def _label_columns(truth: "Truth", times: Floats) -> dict[str, Iterable[object]]:
    """A column of amounts for each analyte, or one of labels if they are not measured."""
    padded = np.vstack([truth.amounts, np.full(len(truth.analytes), np.nan)])
    rows = truth.times.searchsorted(times, "right") - 1
    if truth.analytes and all(analyte.unit for analyte in truth.analytes):
        headings = (heading(analyte.name, analyte.unit) for analyte in truth.analytes)
        return dict(zip(headings, padded[rows].T, strict=True))
    names = [analyte.name for analyte in truth.analytes]
    labels = ["" if np.isnan(row).any() else class_name(compress(names, row)) for row in padded]
    return {"label": [as_text(labels[row]) for row in rows]}


def _write_responses(
    file: BinaryIO,
    sources: Sequence[Recording],
    log: Path | None,
    kind: Response,
    options: ReadOptions,
) -> None:
    from enose_daemon.analysis.responses import ExposureResponse, exposure_responses
    from enose_daemon.files.labelling import find_labels

    channels = sources[0].channels
    logged = find_labels(sources, log, options, valve_times=True).exposures
    rows: list[tuple[int, ExposureResponse]] = []
    for source in sources:
        own = [exposure for exposure in logged if exposure.recording == source.path]
        alike = source.select(columns_of(channels, source.channels, source.path))
        rows += enumerate(exposure_responses(alike, own, kind), 1)
    gases = {
        e.analyte: e.unit
        for e in logged
        if e.analyte and e.concentration != 0 and not is_clean_air(e.analyte)
    }
    is_measured = all(gases.values())
    extras = [key for key in ("group", "age") if any(getattr(e, key) is not None for e in logged)]
    truths = [heading(*gas) for gas in gases.items()] if is_measured else ["label"]
    unit = sources[0].unit if kind == "dR" else None
    file.write(csv_line(["id", "time", *extras, *truths, *(heading(c, unit) for c in channels)]))
    for number, row in rows:
        amounts = {e.analyte: e.concentration for e in row.exposures if e.analyte in gases}
        truth = [amounts.get(gas, 0) for gas in gases] if is_measured else [class_name(amounts)]
        values = [None if math.isnan(value) else value for value in row.response.tolist()]
        named = [f"{row.recording.name} {number}", row.start]
        file.write(
            csv_line([*named, *(getattr(row.exposures[0], key) for key in extras), *truth, *values])
        )
