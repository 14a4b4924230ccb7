"""The daemon's loop: it owns the sockets, the threads and the clock, and waits on them."""

import threading
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import zmq

from enose_daemon.operating_system import HANGUP_SIGNALS, STOP_SIGNALS
from enose_daemon.service.acquisition import Acquisition
from enose_daemon.service.bus.control import Control
from enose_daemon.service.bus.gate import Gate
from enose_daemon.service.bus.keys import read_keyring
from enose_daemon.service.bus.publisher import Publisher
from enose_daemon.service.device import make_driver
from enose_daemon.service.logs import log, setup_logs
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.reload import reload
from enose_daemon.service.setup import Setup, load_setup
from enose_daemon.service.storage.journal import Journal
from enose_daemon.service.storage.locks import hold_lock
from enose_daemon.service.storage.recorder import Recorder
from enose_daemon.service.systemd import Systemd
from enose_daemon.service.wording import describe_result
from enose_daemon.service.workers.pool import Pool
from enose_daemon.types.errors import InputError
from enose_drivers.block import Block
from enose_drivers.contract import EndOfSamples
from enose_drivers.notices import Lost

TURN_MS = 100
HEARTBEAT_SECONDS = 1.0
HUNG_DRIVER_SECONDS = 30.0
REPLAY_BACKLOG = 64  # a source that can wait does, while more outputs than this wait


def run_daemon(path: Path, signals: set[int]) -> None:
    """Returns once `signals` has one that stops it, or when a replay has been published in full."""
    setup = load_setup(path)
    setup_logs(setup.config.log.level, setup.config.log.format == "json")
    with ExitStack() as resources:
        Daemon(setup, resources).run(signals)


class Daemon:
    def __init__(self, setup: Setup, resources: ExitStack) -> None:
        config, hold = setup.config, resources.enter_context
        driver = make_driver(config, setup.path)
        self._dead_thread: str | None = None
        resources.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = self._note_dead_thread
        hold(hold_lock(config.state_dir / "lock", config.state_dir, "state_dir"))
        self._gate = Gate(read_keyring(config.bus.keys) if config.bus.keys else None, resources)
        self._publisher = Publisher(self._gate, config, driver.can_wait, resources)
        journal = hold(closing(Journal(config.state_dir, config.storage.journal_mb * 1e6)))
        self._outbox = Outbox(config.name, journal, self._publisher.send)
        report = partial(self._outbox.health, "workers")
        self._pool = hold(closing(Pool(self._gate, config.bus.workers, config.workers, report)))
        self._monitor = Monitor(setup, self._outbox, driver.live)
        resources.callback(self._monitor.close)
        self._control = Control(self._gate, self._monitor, self._pool)
        self._acquisition = hold(closing(Acquisition(driver)))
        self._recorder = hold(closing(Recorder(config, driver)))
        self._systemd = Systemd()
        self._poller = zmq.Poller()
        for source in self._gate.handshakes, self._control.socket, *self._pool.sockets:
            self._poller.register(source, zmq.POLLIN)
        self._beat_at = time.monotonic()
        self._ended = False
        # One call to a driver may wait for a whole slow scan.
        self._hung_after = max(HUNG_DRIVER_SECONDS, 2 * driver.settings.timeout)

    def run(self, signals: set[int]) -> None:
        self._systemd.ready()
        try:
            self._loop(signals)
            why = "the replay has ended" if self._ended else "on request"
            self._outbox.health("daemon", True, f"stopped: {why}")
        except InputError as error:
            self._outbox.health("daemon", False, f"stopped: {error}")
            self._monitor.flush()
            raise
        self._systemd.stopping()
        self._beat(time.monotonic())

    def _loop(self, signals: set[int]) -> None:
        while not signals & STOP_SIGNALS:
            if signals & HANGUP_SIGNALS:
                signals -= HANGUP_SIGNALS
                with suppress(InputError):  # it is in the journal and the log
                    reload(self._monitor, self._gate)
            self._turn()
            if self._ended and not self._monitor.backlog:
                return

    def _turn(self) -> None:
        backlog, driver = self._monitor.backlog, self._acquisition.driver
        wanted = not driver.can_wait or len(backlog) <= REPLAY_BACKLOG
        wakeup_socket = self._acquisition.wakeup_socket.fileno()
        self._poller.register(wakeup_socket, zmq.POLLIN if wanted else 0)
        ready = dict(self._poller.poll(TURN_MS))
        now = time.monotonic()
        if wakeup_socket in ready:
            self._take_arrivals()
        for socket in self._pool.sockets:
            if socket in ready:
                self._pool.receive(socket, now)
        self._pool.supervise(now)
        self._pool.dispatch(self._monitor.backlog, now)
        self._monitor.apply_results()
        if not driver.can_wait:
            self._monitor.backlog.thin()
        if self._gate.handshakes in ready:
            self._gate.answer_handshake()
        if self._control.socket in ready:
            self._control.serve()
        self._mind_acquisition(now)
        if now - self._beat_at >= HEARTBEAT_SECONDS:
            self._beat(now)
        self._monitor.flush()

    def _take_arrivals(self) -> None:
        for arrival in self._acquisition.take():
            if isinstance(arrival, EndOfSamples):
                self._monitor.finish()
                self._ended = True
                return
            if isinstance(arrival, Exception):
                raise arrival
            self._monitor.take(arrival)
            self._recorder.take(arrival)
            if self._publisher.metrics and isinstance(arrival, Block):
                self._publisher.metrics.count_samples(len(arrival))

    def _mind_acquisition(self, now: float) -> None:
        polled_at = self._acquisition.polled_at
        if polled_at is None:
            # A replay has no need to outrun the first worker.
            if self._acquisition.driver.live or self._pool.peers or self._pool.deserted:
                self._acquisition.start()
        elif not self._ended and now - polled_at > self._hung_after:
            if self._monitor.connected:
                self._monitor.take(Lost("the driver has stopped answering"))
            return
        self._systemd.alive()

    def _note_dead_thread(self, death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "unknown"
        log.error("the %s thread has died", name, exc_info=death.exc_value)
        self._dead_thread = (
            f"the {name} thread has died ({death.exc_type.__name__}: {death.exc_value!s:.200}). "
            "Restart the daemon"
        )

    def _beat(self, now: float) -> None:
        monitor = self._monitor
        monitor.advance(now - self._beat_at)
        self._beat_at = now
        unjournaled = self._outbox.outage.cause if self._outbox.outage else None
        unrecorded = self._recorder.trouble
        monitor.condition("journal", unjournaled and f"nothing is being journaled: {unjournaled}")
        monitor.condition("disk", unrecorded and f"samples are not being recorded: {unrecorded}")
        monitor.condition("notifier", self._outbox.notifiers.trouble())
        monitor.condition("thread", self._dead_thread)
        monitor.condition("workers", "there is no worker" if self._pool.deserted else None)
        monitor.flush()
        if self._publisher.metrics:
            self._publisher.metrics.analytes = monitor.setup.model.analytes
        self._outbox.publish("heartbeat", monitor.heartbeat())
        state = monitor.alarms.state
        self._systemd.status(f"{state}: {describe_result(monitor.reading)}")
