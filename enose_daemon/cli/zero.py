"""`enose zero`."""

from enose_daemon.cli.target import KeyFile, Target, address_of
from enose_daemon.client import request
from enose_daemon.service.wording import printable


def zero(config: Target, *, key: KeyFile = None) -> None:
    """Declare that the air at the sensors is clean now, which verifies the baseline.

    Any gas that is there will read as clean air from then on.
    """
    reply = request(address_of(config, key), "zero")
    print(f"{printable(reply['instrument'])} now takes this air as clean.")
