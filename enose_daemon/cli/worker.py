"""`enose worker`."""

import signal
from contextlib import suppress
from pathlib import Path

from enose_daemon.operating_system import STOP_SIGNALS


def worker(endpoint: str, /, *, key: Path | None = None) -> None:
    """Add an inference worker to a daemon. It needs no model, and outlives the daemon's restarts.

    Parameters
    ----------
    endpoint
        The `workers` endpoint of the daemon's config, such as tcp://10.0.0.5:5558.
    key
        A key from `enose keys --role work`, if the daemon has keys.
    """
    import zmq

    from enose_daemon.client.sockets import connect
    from enose_daemon.service.logs import setup_logs
    from enose_daemon.service.workers.worker import serve

    setup_logs()
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(lambda: connect(zmq.DEALER, endpoint, key))
