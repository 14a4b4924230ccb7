"""`enose simulate`."""

import io
import signal
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.output import Flag
from enose_daemon.operating_system import STOP_SIGNALS, allow_reading_in_background, command_line
from enose_daemon.types.errors import InputError, explaining, needing_extra
from enose_sim import FilmArray, OxideArray, Release
from enose_sim.emulator import Emulator
from enose_sim.serving import Device, emulator_class, serve
from enose_sim.technician import Technician

_NO_OXIDES = {
    "nidaq": "a metal oxide would drive its amplifiers off their scale",
    "bme688": "it has sensors of its own",
}
_CONFIG = """\
name = "simulated"
model = "model.enose"
state_dir = "state"

{device}
# An example limit. A site sets its own.
[[alarm]]
analyte = "ammonia"
above = 20
"""


def simulate(
    device: Device,
    /,
    *,
    into: Path | None = None,
    tour: Flag = False,
    plan: Path | None = None,
    speed: Annotated[float, Parameter(validator=Number(gt=0, lte=1000))] = 1.0,
    port: Annotated[int | None, Parameter(validator=Number(gte=0, lt=65536))] = None,
    sensors: Literal["polymer", "oxide"] = "polymer",
    gases: Annotated[int, Parameter(validator=Number(gte=1, lte=30))] = 4,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
) -> None:
    """Serve an emulated instrument, and print its address.

    Its clock starts when a client begins to sample. Type `ammonia 50` to release a gas and `clean`
    to stop it, or a fault such as `unplug` and then `heal`. Ctrl-C ends it.

    Parameters
    ----------
    device
        The instrument.
    into
        Write a config that reaches it to this folder and, unless there is a plan to record, a bench
        recording with its exposure log.
    tour
        Release each gas and then a mixture, in turn, for ever.
    plan
        Release the gases of this exposure log.
    speed
        Times real time.
    port
        Listen on this TCP port of loopback. Without it, a serial device is a pseudo-terminal,
        or on Windows takes any free port.
    sensors
        Polymer films answer by per cents. Metal oxides answer by tens of per cents, and age.
    gases
        How many gases the films answer.
    seed
        Another seed is another array.
    """
    with needing_extra("ni", device):
        kind = emulator_class(device)
    if sensors == "polymer":
        array = kind.default_array(gases, seed=seed)
    elif device in _NO_OXIDES:
        raise InputError(f"{device}: {_NO_OXIDES[device]}. Use `lines` for --sensors oxide")
    else:
        array = OxideArray(kind.default_channels, gases, types=kind.default_types, seed=seed)
    releases = _planned(plan, array) if plan else []
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        for number in STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        try:
            serving = serve(device, array, releases=releases, speed=speed, port=port)
            emulator = stack.enter_context(serving)
        except OSError as error:
            raise InputError(f"cannot serve {device}: {error}. Choose another --port") from error
        advice = _write_files(emulator, into, plan) if into else f"For a config:\n\n{emulator.toml}"
        print(emulator.address, flush=True)
        technician = Technician(emulator, tour)
        print(advice, technician.help, sep="\n", file=sys.stderr)
        _attend(technician)


def _planned(plan: Path, array: FilmArray) -> list[Release]:
    from enose_daemon.files.exposures import read_exposure_log

    releases = []
    for row in read_exposure_log(plan):
        if row.analyte not in array.names:
            raise InputError(
                f"{plan}: the films answer {', '.join(array.names)}, not {row.analyte}"
            )
        if row.start is None or row.end is None or row.concentration is None or row.unit != "ppm":
            raise InputError(
                f"{plan}: {row.analyte} needs a start, an end and a concentration in ppm"
            )
        releases.append(Release(row.start, row.end, {row.analyte: row.concentration}))
    return releases


def _write_files(emulator: Emulator, folder: Path, plan: Path | None) -> str:
    config, bench = folder / "enose.toml", [folder / "bench.csv", folder / "exposures.csv"]
    with explaining(folder, "write"):
        folder.mkdir(parents=True, exist_ok=True)
        for path in [config] if plan else [config, *bench]:
            if path.exists():
                raise InputError(f"{path} exists. Remove it, or give --into another folder")
        if plan:
            steps = [["record", config, "--plan", plan, "-o", folder / "run.csv"]]
        else:
            recording, log = emulator.write_bench(folder)
            model = folder / "model.enose"
            steps = [["calibrate", recording, "--exposures", log, "-o", model], ["run", config]]
        config.write_text(_CONFIG.format(device=emulator.toml), "utf-8")
    commands = (f"  enose {command_line(step)}" for step in steps)
    return "\n".join(["Next, in another terminal:", *commands])


def _attend(technician: Technician) -> None:
    allow_reading_in_background()
    threading.Thread(target=_take_commands, args=[technician], daemon=True).start()
    while True:
        for line in technician.changes():
            print(line, flush=True)
        time.sleep(0.05)


def _take_commands(technician: Technician) -> None:
    # Unbuffered, since a thread that holds stdin's buffer makes the interpreter abort at exit.
    with suppress(OSError), io.FileIO(0, closefd=False) as keyboard:
        for line in keyboard:
            try:
                technician.obey(line.decode())
            except ValueError:
                print(f"Not understood. {technician.help}", file=sys.stderr)
