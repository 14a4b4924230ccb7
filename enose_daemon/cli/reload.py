"""`enose reload`."""

from enose_daemon.cli.common.target import KeyFile, Target, address_of
from enose_daemon.client import request
from enose_daemon.service.wording import printable


def reload(config: Target, *, key: KeyFile = None) -> None:
    """Load a new model and new limits into a running daemon, which keeps its baseline and alarms.

    If the daemon refuses them, it goes on with the old ones, and this exits 1 with the cause.
    """
    reply = request(address_of(config, key), "reload")
    print(printable(f"{reply['instrument']} has reloaded its model and its limits."))
