"""`enose run`."""

from pathlib import Path


def run(config: Path, /) -> None:
    """Run the daemon. SIGHUP loads a new model and new limits; SIGTERM stops it.

    Parameters
    ----------
    config
        The instrument's config file.
    """
    from enose_daemon.service.daemon import run_daemon

    run_daemon(config)
