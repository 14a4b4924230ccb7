"""`enose record`."""

import math
import signal
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.bench.guides import Plan, Prompts, describe
from enose_daemon.bench.run import BenchRun
from enose_daemon.bench.run_files import RunFiles, SniffFiles
from enose_daemon.cli.common.output import Flag
from enose_daemon.files.exposures import log_beside
from enose_daemon.operating_system import HANGUP_SIGNALS, STOP_SIGNALS, command_line
from enose_daemon.service.config import load_config
from enose_daemon.service.device import make_driver
from enose_daemon.service.wording import printable
from enose_daemon.types.errors import InputError
from enose_daemon.views.bench import Keyboard, bench_screen
from enose_drivers.connection import Connection

Seconds = Annotated[float, Parameter(validator=Number(gt=0))]


def record(
    config: Path,
    *,
    output: Annotated[Path, Parameter(alias="-o")],
    plan: Path | None = None,
    exposures: Path | None = None,
    seconds: Annotated[Seconds, Parameter(show_default=False)] = math.inf,
    valves: bool = True,
    sniffs: Flag = False,
    purge: Seconds = 60.0,
) -> None:
    """Record a guided bench run, and write its exposure log.

    Type each gas as it goes on (`ammonia 50 ppm`), and press Enter as it goes off. `drop` forgets
    the latest exposure, and `q` or Ctrl-C ends the run with both files whole.

    Parameters
    ----------
    config
        The instrument's config. Its model need not exist yet.
    output
        The recording: a .csv file, or .mcap for a fast device.
    plan
        Follow this exposure log, whose times are seconds after the first sample.
    exposures
        The log to write. By default NAME-exposures.csv, beside the recording.
    seconds
        Stop after this long, by the device's clock.
    valves
        Switch the device's valves, if it has any, to reference air between exposures.
    sniffs
        Write a numbered file for each cycle of reference air, exposure and purge.
    purge
        Seconds of purge after each exposure, with --sniffs.
    """
    connection = Connection(make_driver(load_config(config), config))
    log = exposures or log_beside(output)
    files = (SniffFiles if sniffs else RunFiles)(output, log)
    guide = Plan(plan, purge if sniffs else 0.0) if plan else Prompts()
    with closing(BenchRun(connection, files, guide, valves, purge if sniffs else 0.0)) as run:
        _follow(run, seconds)
    if not files.samples:
        raise InputError("nothing was recorded: the run ended before the first sample")
    left_out = files.left_out(run.exposures())
    count = len({row.start for row in run.exposures()} - {row.start for row in left_out})
    print(f"Recorded {files.samples} samples over {run.now:.0f} s, and {count} exposures.")
    for row in left_out:
        print(
            printable(
                f"Not in the log, as it had no whole sniff: {describe([row])} at {row.start} s"
            )
        )
    words = [*([] if sniffs else [output]), "--exposures", files.log]
    print(f"Next: enose calibrate {command_line(words)} -o MODEL")


def _follow(run: BenchRun, seconds: float) -> None:
    stop, guide, told = Event(), run.guide, ""
    for number in STOP_SIGNALS | HANGUP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    keyboard = Keyboard() if isinstance(guide, Prompts) else None
    with bench_screen(run, keyboard) as console:
        while not (stop.is_set() or run.exhausted or guide.finished(run.now) or run.now >= seconds):
            news = run.step()
            if keyboard and isinstance(guide, Prompts) and run.files.samples:
                news += _obey(keyboard, guide, run.now)
            state = f"{describe(guide.present(run.now))}. {guide.instruction(run.now)}"
            if run.files.samples and state != told:
                news.append(told := state)
            for line in news:
                console.print(printable(f"{run.now:7.0f} s  {line}"))


def _obey(keyboard: Keyboard, prompts: Prompts, now: float) -> list[str]:
    complaints = []
    for line in keyboard.lines():
        try:
            prompts.enter(line, now)
        except InputError as error:
            complaints.append(f"Not logged. {error}")
    return complaints
