"""`enose check`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.bench.checkup import Checkup, check_up
from enose_daemon.cli.common.output import Flag, print_json, print_table, progress_bar
from enose_daemon.service.wording import printable


def check(
    config: Path,
    /,
    *,
    seconds: Annotated[float, Parameter(validator=Number(gt=0, lte=3600))] = 10.0,
    json: Flag = False,
) -> None:
    """Check a config, its model and its device, and say what to fix.

    Exits 0 if the daemon can run with them, and 1 if not.

    Parameters
    ----------
    config
        The instrument's config file.
    seconds
        The longest to listen to a slow device. Noise is judged from eight samples on.
    json
        Print one JSON object.
    """
    with progress_bar() as progress:
        found = check_up(config, seconds, progress)
    if json:
        print_json({"ok": not found.problems, **asdict(found)})
    else:
        _show(found)
    for warning in found.warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
    if found.problems:
        sys.exit("\n".join(f"enose: {problem}" for problem in found.problems))
    if not json:
        print(f"{config} is ready to run")


def _show(found: Checkup) -> None:
    if found.analytes:
        print(printable(f"model   {', '.join(found.analytes)}"))
    if not found.device:
        return
    rate = f" at {found.rate:.6g} Hz" if found.rate else ""
    print(printable(f"device  {found.device}: {found.samples} samples{rate}"), end="\n\n")
    unit = f" [{found.unit}]" if found.unit else ""
    rows = [
        (
            channel.name,
            _number(channel.value, ".7g"),
            _number(channel.noise, ".2g"),
            _number(channel.noise_ratio, ".1f"),
            channel.trouble or ("ok" if channel.in_model else "not in a model"),
        )
        for channel in found.channels
    ]
    print_table(("channel", f"value{unit}", f"noise{unit}", "x calibrated", "state"), rows)
    print(flush=True)


def _number(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
