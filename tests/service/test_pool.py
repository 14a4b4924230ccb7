import signal
from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest
import zmq

from enose_daemon.service.bus.gate import Gate
from enose_daemon.service.config import Workers
from enose_daemon.service.workers import protocol
from enose_daemon.service.workers.backlog import Backlog
from enose_daemon.service.workers.pool import TRIES, Pool
from enose_daemon.service.workers.worker import Worker
from enose_daemon.stream.outputs import Reading
from enose_daemon.types.pattern import Pattern
from tests.service.harness import (
    ARRAY,
    PATIENCE,
    calibrated,
    free_endpoint,
    live,
    start_leak,
    stop_leaks,
)

TIMEOUT = 10.0
AMMONIA = Pattern(response=ARRAY.steady([50, 0, 0]))
POISON = Pattern(response=np.ones(2))


class Bench:
    """A pool, and workers that the test moves one message at a time, on its own clock."""

    def __init__(self, resources):
        self.gate, self.endpoint, self.reports = Gate(None, resources), free_endpoint(), []
        settings = Workers(count=0, timeout=TIMEOUT)
        self.pool = Pool(self.gate, self.endpoint, settings, lambda _, t: self.reports.append(t))
        resources.enter_context(closing(self.pool))
        self.backlog, self.now = Backlog(), 0.0

    def submit(self, *patterns):
        self.backlog.add(
            [Reading(0, each) for each in patterns], protocol.PackedModel(calibrated())
        )

    def hire(self):
        socket = self.gate.socket(zmq.DEALER, rcvtimeo=int(PATIENCE * 1000))
        socket.connect(self.endpoint)
        self.say(socket, protocol.encode("ready"))
        assert protocol.decode(socket.recv())["kind"] == "welcome"
        return SimpleNamespace(socket=socket, worker=Worker())

    def say(self, socket, message):
        socket.send(message)
        assert self.pool.sockets[1].poll(PATIENCE * 1000)
        self.pool.receive(self.pool.sockets[1], self.now)
        self.wait(0)

    def wait(self, seconds):
        self.now += seconds
        self.pool.supervise(self.now)
        self.pool.dispatch(self.backlog, self.now)

    def finish(self, hired):
        results = []
        while self.backlog:
            if reply := hired.worker.answer(protocol.decode(hired.socket.recv())):
                self.say(hired.socket, reply)
            results += [job.result for job in self.backlog.take_solved()]
        return results


@pytest.fixture
def bench():
    with ExitStack() as resources:
        yield Bench(resources)


def test_a_pattern_that_chokes_the_worker_costs_only_its_own_answer(bench):
    bench.submit(AMMONIA, POISON, AMMONIA)
    results = bench.finish(bench.hire())
    assert [result.status for result in results] == ["identified", "invalid", "identified"]
    assert f"{TRIES} tries" in results[1].reason


def test_a_hung_workers_request_goes_to_another_and_its_late_answer_is_ignored(bench):
    bench.submit(AMMONIA)
    hung = bench.hire()
    request = protocol.decode(hung.socket.recv())
    bench.wait(TIMEOUT + 1)
    other = bench.hire()
    bench.say(
        hung.socket, protocol.encode("solved", id=request["id"], results=[{"status": "none"}])
    )
    assert [result.status for result in bench.finish(other)] == ["identified"]
    assert "a worker gave no answer in 10 s" in bench.reports


def test_a_second_try_goes_to_another_worker(bench):
    bench.submit(AMMONIA)
    broken, sound = bench.hire(), bench.hire()
    request = protocol.decode(broken.socket.recv())
    bench.say(broken.socket, protocol.encode("failed", id=request["id"], error="out of memory"))
    assert [result.status for result in bench.finish(sound)] == ["identified"]


@pytest.mark.parametrize("results", [[], [{"status": "fine"}], None])
def test_a_worker_that_talks_nonsense_is_dismissed(bench, results):
    bench.submit(AMMONIA)
    bad = bench.hire()
    request = protocol.decode(bad.socket.recv())
    bench.say(bad.socket, protocol.encode("solved", id=request["id"], results=results))
    assert protocol.decode(bad.socket.recv())["kind"] == "refused"
    assert [result.status for result in bench.finish(bench.hire())] == ["identified"]


def test_with_no_worker_a_pattern_ends_invalid(bench):
    bench.submit(AMMONIA)
    bench.wait(0)
    bench.wait(TRIES * TIMEOUT - 1)
    assert not list(bench.backlog.take_solved())
    bench.wait(2)
    assert [job.result.reason for job in bench.backlog.take_solved()] == ["no worker"]


def test_a_worker_that_is_killed_or_stopped_is_replaced_and_costs_no_event(tmp_path):
    with live(tmp_path, workers={"timeout": 3}) as (daemon, device):
        start_leak(daemon, device)
        for harm in signal.SIGKILL, signal.SIGSTOP:
            daemon.until(daemon.workers)[0].send_signal(harm)
            daemon.expect("health", part="workers", ok=False)
            daemon.expect("health", part="workers", ok=True)
        stop_leaks(device)
        assert daemon.expect("event.end", event_id=1)["analytes"][0]["name"] == "ammonia"
