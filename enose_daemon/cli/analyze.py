"""`enose analyze`."""

import math
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

from cyclopts import Parameter

from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.cli.common.scores import describe_probabilities, print_scores
from enose_daemon.files.atomic import replacing
from enose_daemon.files.paths import check_not_an_input, expand_folders
from enose_daemon.files.writing import csv_line, heading
from enose_daemon.service.wording import describe_result, printable
from enose_daemon.types.errors import explaining
from enose_daemon.types.model import Model
from enose_daemon.types.result import Result
from enose_daemon.views.quantities import date_of

if TYPE_CHECKING:
    from enose_daemon.analysis.findings import Findings


def analyze(
    *recordings: Path,
    model: Path,
    readings: Path | None = None,
    exposures: Path | None = None,
    whole: Flag = False,
    each_exposure: Flag = False,
    zero: Flag = False,
    filter_removes: Annotated[list[str] | None, Parameter(negative="")] = None,
    jobs: int | None = None,
    cluster: str | None = None,
    probabilities: Flag = False,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Find and identify the events in recordings, just as the daemon would.

    Parameters
    ----------
    recordings
        Files, or folders of them. By default, those that the log names.
    model
        A model from `enose calibrate`.
    readings
        Also write each analyte's amount over time to this CSV file.
    exposures
        A log of what was in the air, to score the model by.
    whole
        Take each file as one sniff.
    each_exposure
        Read each exposure against the air just before it, where the valve's times are known.
    zero
        Take each recording's first air as clean, whatever it reads as.
    filter_removes
        An analyte that the device's reference air is free of. Give it once for each.
    jobs
        Processes to use. By default, one for each core if there is much to read.
    cluster
        The address of a Dask scheduler, whose workers can read the same paths.
    probabilities
        Also print the probability of each class.
    json
        Print one JSON object for each result.
    """
    from enose_daemon import api
    from enose_daemon.files.exposures import read_exposure_log, recordings_in

    loaded = api.read_model(model)
    with ExitStack() as stack:
        if readings:
            others = filter(None, [model, exposures, reading.reference])
            logged = (
                read_exposure_log(exposures, reading.options())
                if exposures and not recordings
                else []
            )
            check_not_an_input(
                readings, [*expand_folders(recordings), *recordings_in(logged), *others]
            )
            stack.enter_context(explaining(readings, "write"))
        file = stack.enter_context(replacing(readings)) if readings else None
        done = api.analyze(
            *recordings,
            model=loaded,
            exposures=exposures,
            whole=whole,
            each_exposure=each_exposure,
            readings=readings is not None,
            zero=zero,
            filter_removes=filter_removes or (),
            jobs=jobs,
            cluster=cluster,
            options=reading.options(),
            progress=stack.enter_context(progress_bar()),
        )
        if file:
            _write_readings(file, done.findings, loaded)
    _print_results(done.findings, whole, json, probabilities)
    sys.stdout.flush()
    for findings in done.findings:
        for note in findings.notes:
            print(printable(f"{findings.recording}: {note}"), file=sys.stderr)
    if done.scores:
        print_scores("Accuracy", done.scores, loaded.analytes, sys.stderr)


def _print_results(
    found: Sequence["Findings"], whole: bool, json: bool, probabilities: bool
) -> None:
    results = [(str(each.recording), result) for each in found for result in each.results]

    def told(result: Result) -> str:
        shares = describe_probabilities(result) if probabilities else ""
        return describe_result(result.fields()) + (f" [{shares}]" if shares else "")

    if json:
        for path, result in results:
            print_json({"recording": path} | result.fields(probabilities))
    elif whole:
        rows = ([path, told(result)] for path, result in results)
        print_table(["recording", "result"], rows)
    elif results:
        first = 0 if len(found) > 1 else 1
        rows = ([p, _time(r.start), _time(r.end), told(r)] for p, r in results)
        print_table(["recording", "start", "end", "result"][first:], (row[first:] for row in rows))
    else:
        print("No events.")


def _time(seconds: float | None) -> str:
    return "" if seconds is None else date_of(seconds) or f"{seconds:.1f} s"


def _write_readings(file: BinaryIO, found: Sequence["Findings"], model: Model) -> None:
    """With several recordings, a last column says which one a row is from."""
    are_several = len(found) > 1
    names = [heading(analyte.name, analyte.unit) for analyte in model.analytes]
    file.write(csv_line(["time", *names, *["recording"] * are_several]))
    for findings in found:
        for row in () if findings.readings is None else findings.readings:
            cells = [None if math.isnan(cell) else cell for cell in row.tolist()]
            file.write(csv_line([*cells, *[str(findings.recording)] * are_several]))
