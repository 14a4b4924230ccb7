"""`enose ui`."""

from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.target import KeyFile, address_of
from enose_daemon.views.live.server import LiveServer


def ui(
    config: Annotated[list[str], Parameter(negative="")],
    /,
    *,
    port: Annotated[int, Parameter(validator=Number(gte=0, lte=65535))] = 8556,
    key: KeyFile = None,
) -> None:
    """Serve a live page on this machine, and print its address.

    Parameters
    ----------
    config
        For each instrument, its config file or either of its endpoints.
    port
        On 127.0.0.1; 0 picks a free one.
    """
    with LiveServer([address_of(each, key) for each in config], port) as server:
        print(server.url, flush=True)
        server.serve_forever()
