"""`enose resolving-power`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading, Repeated
from enose_daemon.service.wording import number, printable
from enose_daemon.types.errors import blaming

if TYPE_CHECKING:
    from enose_daemon.analysis.resolving.study import Selection, Study

SHOWN = 10


def resolving_power(
    *inputs: Path,
    exposures: Path | None = None,
    best: int | None = None,
    dimensions: int | None = None,
    split: Repeated = (),
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Count the mixtures that an array can tell apart, and rank its channels.

    Parameters
    ----------
    inputs
        Whatever `enose calibrate` takes: pattern tables, recordings or sniffs.
    exposures
        The log of what was in the air, which recordings need.
    best
        Pick this many channels.
    dimensions
        Principal components to keep, up to 6. By default one for each analyte, up to 4.
    split
        An analyte whose range is halved into partitions; up to three. By default all, if three
        or fewer.
    json
        Print one JSON object, with the whole of each ranking.
    """
    from enose_daemon.analysis.resolving.study import study
    from enose_daemon.calibration.lesson import load_examples

    with progress_bar() as progress:
        lesson = load_examples(inputs, exposures, reading.options(), progress)
        with blaming(lesson.paths[0]):
            found = study(lesson.examples, dimensions, best, split or None, progress)
    if json:
        print_json(asdict(found))
    else:
        _print(found)


def _print(found: "Study") -> None:
    print(f"Mixtures told apart, on {found.dimensions} principal components:")
    print(f"  {number(found.power)} with one pooled noise")
    print(f"  {number(found.uneven_power)} with the noise near each mixture")
    if parts := [part for part in found.partitions if part.power]:
        print(f"  {number(sum(part.power for part in parts))} in these partitions together\n")
        rows = (
            [part.name, part.rows, number(part.power), *_cells(part.best_pair)] for part in parts
        )
        print_table(["partition", "rows", "all channels", "best pair", "its power"], rows)
    if flat := [part.name for part in found.partitions if not part.power]:
        print(printable(f"Too few different mixtures to measure: {'; '.join(flat)}"))
    _print_ranking("channel", found.singles)
    _print_ranking("pair", found.pairs)
    if found.left_out:
        print("\nDead or constant:", printable(", ".join(found.left_out)))
    if found.best:
        channels = printable(shlex.quote(",".join(found.best.channels)))
        print(f"\nThe best {len(found.best.channels)} tell apart {number(found.best.power)}. Use:")
        print(f"  enose calibrate ... --channels {channels}")


def _print_ranking(what: str, ranking: Sequence["Selection"]) -> None:
    if ranking:
        print()
        print_table([f"best {what}s of {len(ranking)}", "power"], map(_cells, ranking[:SHOWN]))


def _cells(selection: "Selection | None") -> list[str]:
    return [", ".join(selection.channels), number(selection.power)] if selection else ["-", "-"]
