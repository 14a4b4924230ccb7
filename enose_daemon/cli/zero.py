"""`enose zero`."""

from enose_daemon.cli.common.target import KeyFile, Target, address_of
from enose_daemon.client import request
from enose_daemon.service.wording import describe_result, printable


def zero(config: Target, *, key: KeyFile = None) -> None:
    """Declare that the air at the sensors is clean now, which verifies the baseline.

    Any gas that is there will read as clean air from then on.
    """
    address = address_of(config, key)
    before = request(address, "status")
    request(address, "zero")
    print(printable(f"{before['instrument']} now takes this air as clean."))
    if before["reading"]["status"] in ("identified", "unknown"):
        read = describe_result(before["reading"])
        print(printable(f"It was reading {read}. If that gas is real, zero again in clean air."))
