import os
import socket

import pytest
from distributed import LocalCluster

from enose_daemon.analysis import parallel
from enose_daemon.analysis.parallel import map_in_parallel
from enose_daemon.types.errors import InputError

LOOPBACK = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}


def local_cluster(workers=1):
    return LocalCluster(n_workers=workers, threads_per_worker=1, processes=False, **LOOPBACK)


def test_other_processes_answer_in_order():
    answers = list(map_in_parallel(lambda n: (n, os.getpid()), range(6), jobs=2))
    assert [n for n, _ in answers] == list(range(6))
    assert os.getpid() not in {pid for _, pid in answers}


def test_a_jobs_error_comes_back_from_the_cluster():
    def refuse(name):
        raise InputError(f"{name}: no samples")

    with local_cluster() as cluster, pytest.raises(InputError, match="a: no samples"):
        list(map_in_parallel(refuse, ["a"], cluster=cluster.scheduler_address))


def test_an_address_with_no_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            list(map_in_parallel(abs, [1], cluster=f"tcp://127.0.0.1:{unheard.getsockname()[1]}"))
