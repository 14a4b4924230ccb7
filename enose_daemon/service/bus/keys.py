"""The folder of CURVE keys: the daemon's own, and the public keys that each role admits."""

import json
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import zmq

from enose_daemon.service.config_file import LOCAL_KEY
from enose_daemon.types.errors import InputError

Role = Literal["read", "operate", "work"]

SERVER_KEY = "server.key"
_Z85_KEY = re.compile(r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


@dataclass(frozen=True)
class Keyring:
    secret: str
    roles: dict[str, Role]  # by public key
    names: dict[str, str]


def read_keyring(folder: Path) -> Keyring:
    secret = _read_key(folder / SERVER_KEY, "secret")
    roles: dict[str, Role] = {}
    names = {}
    for role in get_args(Role):
        for file in sorted((folder / role).glob("*.pub")):
            public = _read_key(file, "public")
            roles[public], names[public] = role, file.stem
    return Keyring(secret, roles, names)


def make_client_key(folder: Path, name: str, role: Role, output: Path) -> None:
    """Write a client's key to `output`, and admit it. The first call also makes the daemon's."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InputError(f"{name!r}: name a key with letters, digits, dots and dashes")
    if not (folder / SERVER_KEY).exists():
        public, secret = zmq.curve_keypair()
        _write(folder / SERVER_KEY, 0o640, public=public.decode(), secret=secret.decode())
        _admit(folder, "local", "operate", folder / LOCAL_KEY, 0o640)
    if taken := next(folder.glob(f"*/{name}.pub"), None):
        raise InputError(f"{taken}: this name has a key. Choose another, or delete it to revoke it")
    _admit(folder, name, role, output, 0o600)


def _admit(folder: Path, name: str, role: Role, output: Path, mode: int) -> None:
    public, secret = (key.decode() for key in zmq.curve_keypair())
    server = _read_key(folder / SERVER_KEY, "public")
    _write(output, mode, public=public, secret=secret, server=server)
    _write(folder / role / f"{name}.pub", 0o644, public=public)


def _write(path: Path, mode: int, **keys: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w") as file:
            file.writelines(f"{name} = {json.dumps(key)}\n" for name, key in keys.items())
    except OSError as error:
        raise InputError(f"{path}: cannot make the key: {error.strerror}") from error


def _read_key(path: Path, name: str) -> str:
    try:
        key = tomllib.loads(path.read_text("utf-8")).get(name)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `enose keys` makes the keys") from error
    except ValueError:
        key = None
    if not isinstance(key, str) or not _Z85_KEY.fullmatch(key):
        raise InputError(f"{path}: holds no `{name}` key. `enose keys` makes the keys")
    return key
