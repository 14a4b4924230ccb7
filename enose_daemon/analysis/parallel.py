"""Independent jobs, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config

from enose_daemon.types.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

CONNECT_SECONDS = 10.0


def map_in_parallel(
    job: Callable[[Item], Answer], items: Iterable[Item], jobs: int = -1, cluster: str | None = None
) -> Iterator[Answer]:
    """`job` of each item, in the items' order, each as soon as it is ready.

    `jobs` is the number of local processes: -1 is one a core, and 1 is this process alone.
    `cluster` is the address of a Dask scheduler, whose workers must have this package installed.
    """
    with _dask(cluster) if cluster else parallel_config(n_jobs=jobs):
        yield from Parallel(return_as="generator")(delayed(job)(item) for item in items)


@contextmanager
def _dask(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            'a cluster needs Dask: in the checkout, pip install ".[cluster]"'
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: cannot reach a Dask scheduler there: {error}") from error
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield
