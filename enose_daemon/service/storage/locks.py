"""Keeps a second daemon off a state folder or an ipc path."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from enose_daemon.types.errors import InputError


@contextmanager
def hold_lock(path: Path, guarded: object, key: str) -> Iterator[None]:
    """Hold the lock, or raise InputError. The system frees it when its holder dies."""
    lock, pid_file = FileLock(path, timeout=0), path.with_suffix(".pid")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        holder = "unknown"
        with suppress(OSError, ValueError):
            holder = str(int(pid_file.read_bytes()))
        raise InputError(
            f"{guarded}: another daemon is using it (process {holder}). "
            f"Stop that one, or give this one its own `{key}`"
        ) from None
    except OSError as error:
        raise InputError(f"{guarded}: {error.strerror}. Change `{key}` in the config") from error
    try:
        with suppress(OSError):  # a full disk must not stop a start
            pid_file.write_bytes(b"%d\n" % os.getpid())
        yield
    finally:
        lock.release()


def may_be_held(path: Path) -> bool:
    """Whether a daemon holds the lock. A user who may not try the lock must assume so."""
    try:
        if path.exists():
            with FileLock(path, timeout=0):
                pass
    except (Timeout, PermissionError):
        return True
    return False
