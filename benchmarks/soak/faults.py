"""The soak's faults. Those that last may overlap the next ones."""

import random
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.rig import Rig
from benchmarks.soak.audit import Witness
from benchmarks.soak.pager import Pager
from enose_sim.emulator import Emulator

LONGEST_PAUSE = 0.6


class Faults:
    def __init__(
        self, daemon: Rig, device: Emulator, witness: Witness, pager: Pager, dice: random.Random
    ) -> None:
        self._daemon, self._device, self._witness, self._dice = daemon, device, witness, dice
        self._pager = pager
        self._repairs: list[Callable[[], None]] = []
        self._kinds: dict[str, Callable[[], None]] = {
            "kill -9 the monitor": self._kill_monitor,
            "kill -9 the monitor, and again as it starts": self._kill_monitor_twice,
            "kill -9 a worker": partial(self._signal_workers, signal.SIGKILL),
            "SIGSTOP the monitor": self._stop_monitor,
            "SIGSTOP a worker": partial(self._signal_workers, signal.SIGSTOP),
            "SIGHUP": lambda: daemon.process.send_signal(signal.SIGHUP),
            "unplug the device": self._unplug,
            "reset the device and its clock": lambda: device.inject("reset"),
            "cut a frame": lambda: device.inject("cut"),
            "fill the disk": self._fill_disk,
            "step the wall clock": self._step_clock,
            "stall a subscriber": self._stall_subscriber,
            "fail the notifier's command": self._fail_notifier,
            "kill -9 the notifier": pager.kill_and_restart,
        }
        self._deck: list[str] = []

    def strike(self) -> str:
        """Dealt from a shuffled deck, so that a short campaign meets every kind."""
        self._deck = self._deck or self._dice.sample(list(self._kinds), len(self._kinds))
        kind = self._deck.pop()
        self._kinds[kind]()
        self._pause()
        if self._dice.random() < 0.5:
            self.repair()
        return kind

    def repair(self) -> None:
        while self._repairs:
            self._repairs.pop()()

    def _pause(self) -> None:
        end = time.monotonic() + self._dice.uniform(0, LONGEST_PAUSE)
        while time.monotonic() < end:
            self._daemon.listen()
            self._witness.listen()

    def _kill_monitor(self) -> None:
        self._restart()
        self._daemon.until(self._daemon.answers)

    def _kill_monitor_twice(self) -> None:
        self._restart()
        time.sleep(self._dice.uniform(0, LONGEST_PAUSE))
        self._kill_monitor()

    def _restart(self) -> None:
        self._daemon.stop(signal.SIGKILL)
        self._daemon.start()

    def _signal_workers(self, number: int) -> None:
        for worker in self._daemon.until(self._daemon.workers):
            with suppress(psutil.NoSuchProcess):
                worker.send_signal(number)

    def _stop_monitor(self) -> None:
        self._daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(self._dice.uniform(0, 2 * LONGEST_PAUSE))
        self._daemon.process.send_signal(signal.SIGCONT)

    def _unplug(self) -> None:
        self._device.inject("unplug")
        self._repairs.append(self._device.heal)

    def _fill_disk(self) -> None:
        self._daemon.fill_disk()
        self._repairs.append(partial(self._daemon.fill_disk, False))

    def _step_clock(self) -> None:
        self._daemon.process.send_signal(self._dice.choice([signal.SIGUSR1, signal.SIGUSR2]))

    def _stall_subscriber(self) -> None:
        self._witness.stalled = True
        self._repairs.append(lambda: setattr(self._witness, "stalled", False))

    def _fail_notifier(self) -> None:
        """It lasts until the round's end, so that alerts meet it."""
        self._pager.break_command()
