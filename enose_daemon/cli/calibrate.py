"""`enose calibrate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from enose_daemon.cli.common.output import Flag, print_json, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.cli.common.scores import print_scores
from enose_daemon.files.columns import Column, listed
from enose_daemon.files.model_file import check_replaceable, write_model
from enose_daemon.service.wording import printable
from enose_daemon.types.stream import Response

if TYPE_CHECKING:
    from enose_daemon.calibration.flow import Calibration


def calibrate(
    *inputs: Path,
    output: Annotated[Path, Parameter(alias="-o")],
    exposures: Path | None = None,
    engine: Literal["forward", "discriminant"] | None = None,
    response: Response | None = None,
    extend: Path | None = None,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Fit a model, and say how good it is and what to measure next.

    Parameters
    ----------
    inputs
        Pattern tables, recordings, or a folder with one subfolder of sniffs for each class.
    output
        The model file to write.
    exposures
        The log of what was in the air, which recordings need. By default NAME-exposures.csv beside
        each, as `record` writes it.
    engine
        Use this engine, and not the one that does best on held-out examples.
    response
        What a table's numbers are, so that its model can watch raw samples too.
    extend
        A model to start from, for a new gas, an aged array or a second unit.
    json
        Print one JSON object.
    """
    from enose_daemon import api

    check_replaceable(output)
    with progress_bar() as progress:
        done = api.calibrate(
            *inputs,
            exposures=exposures,
            engine=engine,
            response=response,
            extend=extend,
            options=reading.options(),
            progress=progress,
        )
    write_model(output, done.model)
    if json:
        summary = done.model.model_dump(mode="json", include={"channels", "analytes", "scores"})
        columns = _columns_by_use(done.lesson.columns)
        summary |= {"engine": done.model.engine.kind, "columns": columns, "advice": done.advice}
        print_json({"model": str(output), **summary})
    else:
        _print_calibration(done, output)


def _print_calibration(done: "Calibration", output: Path) -> None:
    from enose_daemon.calibration.advice import on_misses

    model, paths = done.model, done.lesson.paths
    for warning in (warnings := list(on_misses(model))):
        print(f"Warning: {warning}\n")
    others = f", the first of {len(paths)} files" if len(paths) > 1 else ""
    print(printable(f"Columns of {paths[0]}{others}:"))
    for use, names in _columns_by_use(done.lesson.columns).items():
        count = f" ({len(names)})" if len(names) > 1 else ""
        print(printable(f"  {use}{count}: {listed(names, 40 if use == 'channels' else 100)}"))
    print(f"\nEngine: {model.engine.kind}, from {len(done.lesson.examples):,} examples")
    if scores := model.scores:
        print(f"  {scores.method}, tested by {scores.validation}\n")
        print_scores("Held-out accuracy", scores, model.analytes)
    if advice := [line for line in done.advice if line not in warnings]:
        print("\nAdvice:", *(printable(f"  {line}") for line in advice), sep="\n")
    print("\nWrote", printable(str(output)))


def _columns_by_use(columns: Sequence[Column]) -> dict[str, list[str]]:
    uses: dict[str, list[str]] = {}
    for column in columns:
        names = {"channel": "channels", "amount": "amounts", "ignore": f"ignored, {column.why}"}
        uses.setdefault(names.get(column.role, column.role), []).append(str(column))
    return uses
