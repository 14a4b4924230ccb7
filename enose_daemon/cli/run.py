"""`enose run`."""

import signal
from pathlib import Path

from enose_daemon.operating_system import HANGUP_SIGNALS, STOP_SIGNALS


def run(config: Path, /) -> None:
    """Run the daemon, until Ctrl-C or SIGTERM.

    `enose reload` or SIGHUP loads a new model and new limits.

    Parameters
    ----------
    config
        The instrument's config file.
    """
    signals: set[int] = set()  # caught from before the slow imports, and acted on between turns
    for number in STOP_SIGNALS | HANGUP_SIGNALS:
        signal.signal(number, lambda number, _: signals.add(number))

    from enose_daemon.service.daemon import run_daemon

    run_daemon(config, signals)
