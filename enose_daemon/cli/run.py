"""`enose run`."""

import signal
from pathlib import Path


def run(config: Path, /) -> None:
    """Run the daemon. SIGHUP loads a new model and new limits; SIGTERM stops it.

    Parameters
    ----------
    config
        The instrument's config file.
    """
    signals: set[int] = set()  # caught from before the slow imports, and acted on between turns
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda number, _: signals.add(number))

    from enose_daemon.service.daemon import run_daemon

    run_daemon(config, signals)
