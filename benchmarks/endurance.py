"""Sixty days beside six, and a hundred subscribers beside fifty."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from multiprocessing.synchronize import Event
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import zmq

from benchmarks.cabin import ARRAY, LIMIT, STEP, calibrated
from benchmarks.probe import probed
from benchmarks.rig import PATIENCE, Rig
from benchmarks.row import Row
from enose_daemon.files.mcap import McapWriter
from enose_daemon.service.outbox import SAVE_SECONDS
from enose_daemon.service.state import read_state
from enose_daemon.service.storage.journal import read_journal
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_sim.films import DAY
from enose_sim.scenarios import in_turn, mixtures, named

RELEASES_A_DAY = 4
SAMPLES = 1200
SAMPLES_TO_FILL_A_QUEUE = 8000


def measure() -> Iterator[Row]:
    short, long = _replay_days(6), _replay_days(60)
    for (what, unit), figure in long.items():
        yield Row(f"sixty days: {what}", figure, unit, short[what, unit], "six days")
    yield from _crowd()


def _replay_days(days: int) -> dict[tuple[str, str], float]:
    amounts = named(ARRAY.gases, mixtures(ARRAY.gases, days * RELEASES_A_DAY))
    releases = in_turn(amounts, expose=600, recover=DAY / RELEASES_A_DAY - 600)
    samples = ARRAY.recording(releases, days * DAY, STEP, seed=1)
    with TemporaryDirectory() as name:
        path = Path(name) / "flight.mcap"
        with McapWriter(path, DeviceInfo("flight", ARRAY.channels)) as writer:
            for first in range(0, len(samples), 1000):
                writer.write(Block(samples.times, samples.values)[first : first + 1000])
        device = {"driver": "replay", "path": path, "speed": 0}
        keys = {"alarm": [LIMIT], "storage": {"recordings_mb": 5}}
        with Rig(Path(name), calibrated(), device, **keys) as daemon:
            figures = _peaks(daemon.start())
            assert daemon.wait() == 0, daemon.log
        ends = [each for each in read_journal(daemon.state_dir) if each["topic"] == "event.end"]
        state = len(read_state(daemon.state_dir).to_bytes())
    return figures | {
        (f"events, of {RELEASES_A_DAY} releases a day", ""): len(ends),
        (f"the state, saved every {SAVE_SECONDS:g} s", "kB"): state / 1e3,
    }


def _peaks(daemon: Rig) -> dict[tuple[str, str], float]:
    memory = files = cpu = 0.0
    while daemon.process.poll() is None:
        with suppress(psutil.Error):
            processes = [psutil.Process(daemon.process.pid), *daemon.workers()]
            memory = max(memory, sum(each.memory_info().rss for each in processes))
            files = max(files, sum(each.num_fds() for each in processes))
            cpu = max(cpu, sum(sum(each.cpu_times()[:2]) for each in processes))
        look_at = time.monotonic() + 0.05
        while time.monotonic() < look_at:
            daemon.listen()  # an unread replay would wait in memory
    return {
        ("most memory, monitor and worker", "MiB"): memory / 2**20,
        ("most open files", ""): files,
        ("processor time", "s"): cpu,
    }


def _crowd() -> Iterator[Row]:
    spawn = multiprocessing.get_context("spawn")
    with probed(ARRAY) as probe, ExitStack() as stack:
        found = []
        for reading in True, False:
            joined = spawn.Event()
            job = (probe.daemon.address.publish, reading, joined)
            (crowd := spawn.Process(target=_fifty_subscribers, args=job, daemon=True)).start()
            stack.callback(crowd.kill)
            joined.wait(PATIENCE)
            probe.latencies(0 if reading else SAMPLES_TO_FILL_A_QUEUE, pace=0.002)
            probe.latencies(100)
            found.append(1e3 * np.array(probe.latencies(SAMPLES)))
    for share in 50, 99:
        fifty, hundred = (float(np.percentile(each, share)) for each in found)
        what = f"a reading's latency, p{share}: 100 subscribers, half of them stalled"
        yield Row(what, hundred, "ms", fifty, "the 50 that read")


def _fifty_subscribers(endpoint: str, reading: bool, joined: Event) -> None:
    poller = zmq.Poller()
    for _ in range(50):
        socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
        socket.rcvhwm = 1000 if reading else 1
        socket.subscribe("")
        socket.connect(endpoint)
        poller.register(socket, zmq.POLLIN)
    joined.set()
    while reading:
        for socket, _ in poller.poll():
            socket.recv_multipart()
    time.sleep(DAY)
