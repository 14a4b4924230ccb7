"""`enose compare`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.service.wording import printable
from enose_daemon.types.errors import InputError, explaining, needing_extra

if TYPE_CHECKING:
    from enose_daemon.analysis.comparing.methods import Comparison

MOST_REPEATS = 1000
MISTAKES_SHOWN = 8


def compare(
    *inputs: Path,
    exposures: Path | None = None,
    repeats: Annotated[int, Parameter(validator=Number(gte=1, lte=MOST_REPEATS))] = 3,
    plots: Path | None = None,
    jobs: Annotated[int | None, Parameter(validator=Number(gte=1))] = None,
    cluster: str | None = None,
    json: Flag = False,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Score every candidate method on your data.

    Parameters
    ----------
    inputs
        Pattern tables, recordings, or a folder of sniffs, as for `enose calibrate`.
    exposures
        The log of what was in the air, which recordings need.
    repeats
        How many times to deal the examples into five folds.
    plots
        A folder to write pictures into: accuracy, confusion, noise, learning and projections.
    jobs
        How many processes to use here. The default is one a core.
    cluster
        The address of a Dask scheduler to run the fits on, such as tcp://host:8786.
    json
        Print one JSON object for each method.
    """
    from enose_daemon.analysis.comparing.methods import compare_methods
    from enose_daemon.analysis.comparing.planes import project_examples
    from enose_daemon.analysis.comparing.splits import TooFewExamplesError
    from enose_daemon.calibration.lesson import load_examples

    write_plots = _plot_writer(plots) if plots else None
    with progress_bar() as progress:
        lesson = load_examples(inputs, exposures, reading.options(), progress)
        if lesson.settings and lesson.settings.kind == "colocation":
            raise InputError(
                f"{lesson.paths[0]}: holds a reference analyser's readings, and no exposures to "
                "compare methods on. `enose calibrate` chooses among the methods that suit it"
            )
        try:
            done = compare_methods(lesson.examples, repeats, jobs or -1, cluster, progress)
        except TooFewExamplesError as error:
            raise InputError(f"{lesson.paths[0]}: {error}") from error
    for method, reason in done.unfit.items():
        print(printable(f"{method} was left out: {reason}"), file=sys.stderr)
    if json:
        for standing in done.standings:
            print_json(standing.fields())
    else:
        _print_comparison(done, len(lesson.examples))
    if write_plots:
        write_plots(plots, done.standings, project_examples(lesson.examples))
        print(printable(f"Wrote the plots into {plots}"), file=sys.stderr)


def _plot_writer(folder: Path) -> Callable[..., None]:
    """Finds what would stop the plots, before the long work and not after it."""
    with needing_extra("plots", "--plots"):
        from enose_daemon.views.compare_plots import write_plots
    with explaining(folder, "create"):
        folder.mkdir(parents=True, exist_ok=True)
    return write_plots


def _print_comparison(done: "Comparison", count: int) -> None:
    from enose_daemon.analysis.comparing.methods import NOISE_LEVELS, TRAINING_SHARES

    print(f"Share of held-out examples right: {count:,} examples, {done.validation}\n")
    header = ["method", "right", "sd"]
    header += [f"noise {level:g}" for level in NOISE_LEVELS]
    header += [f"{share:.0%} data" for share in TRAINING_SHARES]
    rows = []
    for each in done.standings:
        shares = [each.scores.accuracy, each.spread]
        shares += [each.noise[level] for level in NOISE_LEVELS]
        cells = [f"{share:.2f}" for share in shares]
        cells += [f"{each.learning[s]:.2f}" if s in each.learning else "-" for s in TRAINING_SHARES]
        rows.append([each.method, *cells, f"{each.seconds:.2f}"])
    print_table([*header, "s a fit"], rows)
    best = done.standings[0]
    if mistakes := [cell for cell in best.scores.confusion if cell.truth != cell.found]:
        print(f"\nCommonest mistakes of {best.method}, in {best.scores.count:,} tests:\n")
        shown = [[cell.truth, cell.found, cell.count] for cell in mistakes[:MISTAKES_SHOWN]]
        print_table(["truth", "found", "times"], shown)
