"""`enose init`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tomli_w
from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.output import print_table, progress_bar
from enose_daemon.cli.common.reading import DEFAULT_READING, Reading
from enose_daemon.files.atomic import write_atomically
from enose_daemon.operating_system import command_line
from enose_daemon.service.wording import printable
from enose_daemon.types.errors import InputError, explaining
from enose_drivers.serial_link import serial_ports

if TYPE_CHECKING:
    from enose_daemon.bench.board_setup import Board


def init(
    port: str | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(alias="-o")] = Path("enose.toml"),
    baud: Annotated[int | None, Parameter(validator=Number(gt=0, lt=2**31))] = None,
    seconds: Annotated[float, Parameter(validator=Number(gt=0))] = 60.0,
    reading: Reading = DEFAULT_READING,
) -> None:
    """Listen to a board that prints its samples, and write a config for it.

    Parameters
    ----------
    port
        A serial port, or a pySerial URL. Without it, the ports are listed.
    output
        The config to write. An existing file is never replaced.
    baud
        The board's baud rate. By default, the usual ones are tried.
    seconds
        The longest time to listen.
    """
    if port is None:
        _list_ports()
        return
    from enose_daemon.bench.board_setup import listen

    if output.exists() or not output.parent.is_dir():
        problem = "exists, so it is kept" if output.exists() else "is in no folder"
        raise InputError(f"{output}: {problem}. Give another name with -o")
    with progress_bar() as progress:
        board = listen(port, baud, seconds, reading.options(), progress)
    device = {"driver": "lines", **board.settings.model_dump(exclude_unset=True)}
    names = {
        "name": output.stem,
        "model": f"{output.stem}.enose",
        "state_dir": f"{output.stem}.state",
    }
    with explaining(output, "write"):
        write_atomically(output, tomli_w.dumps(names | {"device": device}).encode())
    _print_board(board)
    step = command_line(["enose", "record", str(output), "-o", "run.csv"])
    print(printable(f"Wrote {output}. Next: {step}"))


def _list_ports() -> None:
    if ports := sorted(serial_ports()):
        print_table(["port", "device"], ([port.device, port.description] for port in ports))
        print("\nNext: enose init PORT")
    else:
        print("There is no serial port. Plug the board in, with a cable that carries data.")


def _print_board(board: "Board") -> None:
    settings, samples = board.settings, board.samples
    clock = "the board's clock" if "time" in settings.roles else "their arrival"
    cycles = f" Each is a heater cycle of {settings.steps} steps." if settings.steps else ""
    print(
        f"Heard {len(samples)} samples at {settings.baud} baud, "
        f"one every {board.period:.3g} s by {clock}.{cycles}\n"
    )
    latest = zip(settings.channels, samples.values[-1], strict=True)
    rows = [[name, "channel", f"{value:.8g} {settings.unit or ''}"] for name, value in latest]
    for name, unit in ("temperature", "°C"), ("humidity", "%"):
        if (values := getattr(samples, name)) is not None:
            rows.append([name, name, f"{values[-1]:.4g} {unit}"])
    rows += [[str(c), f"left out: {c.why}", c.head[-1].strip()] for c in board.left_out]
    print_table(["name", "taken as", "latest"], rows)
    print("\nIf a guess is wrong, edit `columns` in the config, or give --role NAME=ROLE.")
