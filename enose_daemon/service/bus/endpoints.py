"""ZeroMQ addresses: which are well formed, and which stay on this machine."""

import re
from ipaddress import ip_address

from enose_daemon.operating_system import WINDOWS

LONGEST_IPC_PATH = 107  # bytes in a sockaddr_un

_TCP = re.compile(r"tcp://(?P<host>[^\s/;]+):(?P<port>\d{1,5})")


def checked(endpoint: str) -> str:
    """The endpoint in the form that ZeroMQ binds. Raises ValueError."""
    if endpoint.startswith("ipc://") and (path := endpoint.removeprefix("ipc://")):
        if WINDOWS:
            raise ValueError("Windows has no ipc://. Write tcp://127.0.0.1:PORT")
        if len(path.encode()) > LONGEST_IPC_PATH:
            raise ValueError(f"{path} is over {LONGEST_IPC_PATH} bytes. Choose a shorter path")
        return endpoint
    match = _TCP.fullmatch(endpoint)
    if not match or not 0 < int(match["port"]) < 65536:
        raise ValueError("write tcp://ADDRESS:PORT or ipc://PATH")
    return endpoint.replace("//localhost:", "//127.0.0.1:")


def is_local(endpoint: str) -> bool:
    if not (match := _TCP.fullmatch(endpoint)):
        return True
    try:
        return ip_address(match["host"].strip("[]")).is_loopback
    except ValueError:
        return False


def from_this_machine(endpoint: str) -> str:
    """Where a client beside the daemon connects."""
    return re.sub(r"^tcp://(\*|0\.0\.0\.0):", "tcp://127.0.0.1:", endpoint)
