"""Independent jobs, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from operator import call
from typing import TypeVar

from joblib import Parallel, delayed

from enose_daemon.types.errors import InputError, needing_extra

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
    if cluster:
        return _on_cluster(job, list(items), cluster)
    return Parallel(n_jobs=jobs, return_as="generator")(delayed(job)(item) for item in items)


def _on_cluster(job: Callable[[Item], Answer], items: list[Item], address: str) -> Iterator[Answer]:
    # Not joblib's Dask back end, which runs the jobs here if the cluster has a single thread.
    with needing_extra("cluster", "a cluster"):
        from distributed import Client
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: cannot reach a Dask scheduler there: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise InputError(f"{address}: has no workers. Start one with `dask worker`") from error
        shared = client.scatter(job, broadcast=True, hash=False)
        futures = [client.submit(call, shared, item, pure=False) for item in items]
        yield from (future.result() for future in futures)
