"""`enose identify`."""

import sys
from pathlib import Path

from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.cli.common.scores import print_scores
from enose_daemon.service.wording import describe_result


def identify(
    table: Path, /, *, model: Path, json: Flag = False, reading: Reading = DEFAULT_READING
) -> None:
    """Identify each row of a pattern table. If it says what was in the air, score the model.

    Parameters
    ----------
    table
        One response a row, with the model's channels among its columns.
    model
        A model from `enose calibrate`.
    json
        Print one JSON object for each row.
    """
    from enose_daemon import api

    loaded = api.read_model(model)
    with progress_bar() as progress:
        done = api.identify(table, loaded, options=reading.options(), progress=progress)
    rows = zip(done.ids or range(1, len(done.results) + 1), done.results, strict=True)
    if json:
        for name, result in rows:
            print_json(({"id": name} if done.ids else {}) | result.fields())
    else:
        header = ["id" if done.ids else "row", "result"]
        print_table(header, ([name, describe_result(result.fields())] for name, result in rows))
    if done.scores:
        sys.stdout.flush()
        print_scores("Accuracy", done.scores, loaded.analytes, sys.stderr)
