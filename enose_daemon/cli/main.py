"""The `enose` command. A command's module loads only when it is called."""

import os
import sys
from io import TextIOWrapper
from typing import Any

from cyclopts import App, Group

from enose_daemon.types.errors import InputError

COMMANDS = {
    "Start here": {
        "demo": "Release gases at an emulated instrument, and show what the daemon finds.",
        "simulate": "Serve an emulated instrument, and print its address.",
        "init": "Listen to a board, and write a config for it.",
    },
    "Bench": {
        "record": "Record a guided bench run, and write its exposure log.",
        "calibrate": "Fit a model to pattern tables, recordings or sniffs.",
        "identify": "Identify each row of a pattern table.",
        "analyze": "Find and identify the events in recordings.",
        "report": "Write an HTML report on a model, a recording or a journal.",
        "export": "Write any readable recording as plain CSV.",
        "separate": "Find the fingerprints of gases with no calibration.",
        "compare": "Score every candidate method on your data.",
        "resolving-power": "Count the mixtures that an array can tell apart.",
    },
    "Daemon": {
        "check": "Check a config, its model and its device.",
        "run": "Run the daemon.",
        "worker": "Add an inference worker to a daemon.",
        "keys": "Make the keys that a remote connection needs.",
    },
    "Operate": {
        "watch": "Follow readings, events and alarms.",
        "ui": "Serve a live page on this machine.",
        "status": "Show a daemon's state and alarms.",
        "ack": "Acknowledge alarms.",
        "shelve": "Silence an alarm for a time.",
        "reload": "Load a new model and new limits into a running daemon.",
        "zero": "Declare that the air is clean.",
        "bump": "Prove the instrument with a marker gas.",
        "adapt": "Adapt the model to a bump test, or to an event whose truth you give.",
        "name": "Turn a recurring unknown gas into a named analyte.",
    },
}


def build_app(called: str | None = None) -> App:
    """The summaries let `--help` list the commands unloaded. The `called` one has its own help."""
    app = App(name="enose", help="Which gases are in the air, how much, and how sure.")
    for title, commands in COMMANDS.items():
        group = Group.create_ordered(title)
        for name, summary in commands.items():
            module = name.replace("-", "_")
            text: dict[str, Any] = {} if name == called else {"help": summary}
            app.command(f"enose_daemon.cli.{module}:{module}", name=name, group=group, **text)
    return app


def use_one_blas_thread() -> None:
    """The matrices are small, so threads cost more than they give. Call before NumPy loads."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def main() -> None:
    use_one_blas_thread()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(*sys.argv[1:2])()
    except InputError as error:
        sys.exit(f"enose: {error}")
    except BrokenPipeError:  # as under `| head`; Python would flush, and fail, again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)  # as if by SIGPIPE, which Windows lacks
