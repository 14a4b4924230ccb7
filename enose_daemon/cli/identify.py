"""`enose identify`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.cli.common.scores import describe_probabilities, print_scores
from enose_daemon.files.paths import expand_folders
from enose_daemon.service.wording import describe_result
from enose_daemon.types.errors import InputError

if TYPE_CHECKING:
    from enose_daemon.analysis.rows import Identification


def identify(
    *tables: Path,
    model: Path,
    probabilities: Flag = False,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Identify each row of pattern tables. If they say what was in the air, score the model.

    Parameters
    ----------
    tables
        Files with one response a row, and the model's channels among their columns.
    model
        A model from `enose calibrate`.
    probabilities
        Also give the probability of each class.
    json
        Print one JSON object for each row.
    """
    from enose_daemon import api

    if not (paths := expand_folders(tables)):
        raise InputError("give at least one pattern table")
    loaded, options = api.read_model(model), reading.options()
    with progress_bar() as progress:
        found = [(p, api.identify(p, loaded, options=options, progress=progress)) for p in paths]
    (_print_json if json else _print_table)(found, probabilities)
    sys.stdout.flush()
    for path, done in found:
        if done.scores:
            title = f"Accuracy on {path}" if len(found) > 1 else "Accuracy"
            print_scores(title, done.scores, loaded.analytes, sys.stderr)


def _print_json(found: list[tuple[Path, "Identification"]], probabilities: bool) -> None:
    for path, done in found:
        table = {"table": str(path)} if len(found) > 1 else {}
        for row, result in enumerate(done.results):
            name = {"id": done.ids[row]} if done.ids else {}
            print_json(table | name | result.fields(probabilities))


def _print_table(found: list[tuple[Path, "Identification"]], probabilities: bool) -> None:
    header = ["table", "id" if found[0][1].ids else "row", "result", "probabilities"]
    shown = slice(0 if len(found) > 1 else 1, None if probabilities else -1)
    rows = (
        [
            path,
            done.ids[row] if done.ids else row + 1,
            describe_result(result.fields()),
            describe_probabilities(result),
        ]
        for path, done in found
        for row, result in enumerate(done.results)
    )
    print_table(header[shown], (row[shown] for row in rows))
