"""Keeps a second daemon off a state folder or an ipc path."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enose_daemon.types.errors import InputError


@contextmanager
def hold_lock(path: Path, guarded: object, key: str) -> Iterator[None]:
    """The kernel frees the lock when its holder dies, so none is ever stale."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
    except OSError as error:
        raise InputError(f"{guarded}: {error.strerror}. Change `{key}` in the config") from error
    try:
        _lock(descriptor, guarded, key)
        yield
    finally:
        os.close(descriptor)


def _lock(descriptor: int, guarded: object, key: str) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        holder = os.read(descriptor, 16).decode(errors="replace").strip() or "unknown"
        raise InputError(
            f"{guarded}: another daemon is using it (process {holder}). "
            f"Stop that one, or give this one its own `{key}`"
        ) from None
    with suppress(OSError):  # a full disk must not stop a start
        os.write(descriptor, f"{os.getpid():<16}".encode())
