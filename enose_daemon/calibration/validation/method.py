"""One way to fit an engine."""

from collections.abc import Callable
from typing import NamedTuple

from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Engine


class Method(NamedTuple):
    """`fit` raises InputError when the examples cannot support it."""

    name: str
    fit: Callable[[Examples], Engine]
