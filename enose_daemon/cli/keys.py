"""`enose keys`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter


def keys(
    config: Path,
    name: str,
    /,
    *,
    role: Literal["read", "operate", "work"] = "read",
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
) -> None:
    """Make a key for a client or a worker, and admit it. The first call makes the daemon's too.

    Parameters
    ----------
    config
        The daemon's config, with `keys` under `[bus]`.
    name
        Who gets the key. The journal names it beside each acknowledgement.
    role
        `read` follows and asks, `operate` also acknowledges, and `work` only answers patterns.
    output
        Where to write the key, which is secret. NAME.key by default.
    """
    from enose_daemon.service.bus.keys import make_client_key
    from enose_daemon.service.config import load_config
    from enose_daemon.types.errors import InputError

    if (folder := load_config(config).bus.keys) is None:
        raise InputError(f'{config}: names no folder for keys. Add keys = "keys" under [bus]')
    output = output or Path(f"{name}.key")
    make_client_key(folder, name, role, output)
    print(f"Give {output} to {name}, who passes it as --key.")
    print("A running daemon admits it after `enose reload`.")
    print(f"To revoke it, delete {folder / role / name}.pub")
