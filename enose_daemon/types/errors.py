"""The error that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """Bad input. The text names the file, the place and the cause, and is shown as it is."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Name the file in the errors of code that is given only its contents."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


@contextmanager
def explaining(path: Path, action: str = "read") -> Iterator[None]:
    """The operating system's complaints about a user's file, as errors that they can put right."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot {action} it: {error.strerror or error}") from error


@contextmanager
def needing_extra(extra: str, user: str) -> Iterator[None]:
    """Around the import of what an extra installs."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f'{user} needs an extra: run `pip install ".[{extra}]"` in the checkout'
        ) from error
