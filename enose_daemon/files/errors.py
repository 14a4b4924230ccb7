"""The operating system's complaints about a user's file, as errors that they can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enose_daemon.types.errors import InputError


@contextmanager
def explaining(path: Path, action: str = "read") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot {action} it: {error.strerror or error}") from error
