"""From the device's last byte to a reading at a subscriber, beside the least that it could take."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import numpy as np
import zmq

from benchmarks.cabin import ARRAY, calibrated
from benchmarks.probe import PACE, probed
from benchmarks.row import Row
from enose_daemon.inference.solver import Solver
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from enose_sim.scenarios import mixtures

TURNS, SAMPLES_A_TURN = 6, 300


def measure() -> Iterator[Row]:
    for array in ARRAY, FilmArray(32, 12):
        ours: list[float] = []
        bare: list[float] = []
        with probed(array) as probe, _bare_chain(array) as chain:
            for _ in range(TURNS):  # in turns, so that both meet the same load
                ours += (turn := probe.latencies(SAMPLES_A_TURN))
                bare += [next(chain) for _ in turn]
        size = f"{len(array.channels)} channels, {len(array.gases)} analytes"
        for share in 50, 99:
            yield Row(
                f"last byte to a subscriber, p{share} of {len(ours)}: {size}",
                1e3 * float(np.percentile(ours, share)),
                "ms",
                1e3 * float(np.percentile(bare, share)),
                "one solve and three bare hops",
            )


@contextmanager
def _bare_chain(array: FilmArray) -> Iterator[Iterator[float]]:
    """Seconds for a byte to pass a relay, a process that solves a pattern, and come back."""
    patterns = [Pattern(response=row) for row in array.patterns(mixtures(array.gases, 400))]
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        ends = [f"ipc://{folder}/{hop}" for hop in range(3)]
        for hop, solved in enumerate([[], patterns]):
            job = (ends[hop], ends[hop + 1], calibrated(array), solved)
            (process := spawn.Process(target=_relay, args=job, daemon=True)).start()
            stack.callback(process.kill)
        source, sink = _link(ends[2], ends[0])
        stack.callback(source.close)
        stack.callback(sink.close)

        def trips() -> Iterator[float]:
            while True:
                started = time.perf_counter()
                sink.send(b"!")
                source.recv()
                yield (took := time.perf_counter() - started)
                time.sleep(max(0, PACE - took))

        next(timings := trips())  # the first waits for the processes
        yield timings


def _link(inlet: str, outlet: str) -> tuple[zmq.Socket[bytes], zmq.Socket[bytes]]:
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context.instance()
    source, sink = context.socket(zmq.PULL), context.socket(zmq.PUSH)
    source.bind(inlet)
    sink.connect(outlet)
    return source, sink


def _relay(inlet: str, outlet: str, model: Model, patterns: list[Pattern]) -> None:
    solver = Solver(model.analytes, model.engine)
    source, sink = _link(inlet, outlet)
    for turn in range(10**9):
        message = source.recv()
        if patterns:
            solver.solve([patterns[turn % len(patterns)]])
        sink.send(message)
