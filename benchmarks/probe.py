"""Times a daemon from a line on its device's wire to the reading at a subscriber."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import zmq

from benchmarks.cabin import STEP, calibrated
from benchmarks.rig import PATIENCE, Rig
from enose_daemon.client.sockets import Socket, connect
from enose_daemon.messages import decode
from enose_sim import FilmArray
from enose_sim.scenarios import in_turn, mixtures, named

PACE = 0.02  # seconds between samples, on the wall
WARM_UP_SAMPLES = 320


class Probe:
    """Plays a board that prints a sample a line, with one mixture after another in its air."""

    def __init__(self, daemon: Rig, array: FilmArray, wire: socket.socket, sub: Socket) -> None:
        self.daemon, self._wire, self._subscriber = daemon, wire, sub
        releases = in_turn(named(array.gases, mixtures(array.gases, 400)), expose=150, recover=300)
        samples = array.recording(releases, releases[-1].end, STEP, seed=1)
        self._samples = zip(samples.times, samples.values, strict=True)

    def latencies(self, samples: int, pace: float = PACE) -> list[float]:
        """In seconds, for each of these samples that gave a reading of gas."""
        sent: dict[float, float] = {}
        found = []
        for _ in range(samples):
            when, values = next(self._samples)
            line = f"{when}," + ",".join(f"{value:.2f}" for value in values) + "\n"
            sent[when] = time.perf_counter()
            self._wire.sendall(line.encode())
            due = sent[when] + pace
            while self._subscriber.poll(max(0, round(1e3 * (due - time.perf_counter())))):
                frames, now = self._subscriber.recv_multipart(), time.perf_counter()
                reading = decode(frames)
                if reading.get("analytes") and reading.get("sample_time") in sent:
                    found.append(now - sent[reading["sample_time"]])
        return found


@contextmanager
def probed(array: FilmArray) -> Iterator[Probe]:
    with socket.create_server(("127.0.0.1", 0)) as server, TemporaryDirectory() as folder:
        server.settimeout(PATIENCE)
        port = f"socket://127.0.0.1:{server.getsockname()[1]}"
        columns = ["time", *array.channels]
        device = {"driver": "lines", "port": port, "columns": columns, "timeout": PATIENCE}
        with Rig(Path(folder), calibrated(array), device) as daemon:
            daemon.start().expect("health", part="workers", ok=True)
            with server.accept()[0] as wire, connect(zmq.SUB, daemon.address.publish, None) as sub:
                wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                probe = Probe(daemon, array, wire, sub)
                probe.latencies(WARM_UP_SAMPLES, pace=0.005)
                yield probe
