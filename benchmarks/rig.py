"""A real `enose run` in a folder of its own, for tests and benchmarks to start, ask and harm."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import psutil

from enose_daemon.client import Address, NoAnswerError, Subscription, request
from enose_daemon.files.model_file import write_model
from enose_daemon.messages import Message
from enose_daemon.types.model import Model
from enose_sim.toml import toml_lines

Found = TypeVar("Found")

ENOSE = [sys.executable, "-m", "enose_daemon"]
PATIENCE = 120.0  # seconds; generous, for a loaded machine


class Rig:
    """Writes a model and a config. Keywords are the config's keys: `alarm=[{...}]`, `bus={...}`.

    `messages` gathers what a subscriber hears: each journaled message once, across restarts.
    """

    def __init__(self, folder: Path, model: Model, device: Mapping[str, Any], **keys: Any) -> None:
        self._sockets = TemporaryDirectory()  # short, as an ipc path must be
        bus = {name: f"ipc://{self._sockets.name}/{name}" for name in ("publish", "control")}
        bus |= keys.pop("bus", {})
        folder.mkdir(parents=True, exist_ok=True)
        self.config, self.model = folder / "cabin.toml", folder / "cabin.enose"
        self.state_dir = folder / "state"
        self.keys = {"model": "cabin.enose", "state_dir": "state", "device": device, "bus": bus}
        self.configure(**keys)
        write_model(self.model, model)
        key = folder / bus["keys"] / "local.key" if "keys" in bus else None
        self.address = Address(bus["publish"], bus["control"], key)
        self.command: Sequence[str] = ENOSE
        self.environment: Mapping[str, str] | None = None
        self.messages: list[Message] = []
        self.log = ""
        self._unread = 0
        self._subscription: Subscription | None = None
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self.stop(signal.SIGKILL)
        if self._subscription:
            self._subscription.close()
        self._sockets.cleanup()

    def configure(self, **keys: Any) -> None:
        self.keys |= keys
        self.config.write_text(toml_lines(self.keys), "utf-8")

    def start(self) -> Self:
        self._subscription = self._subscription or Subscription(self.address, since=0)
        self._process = subprocess.Popen(
            [*self.command, "run", self.config],
            stderr=subprocess.PIPE,
            text=True,
            env=self.environment,
        )
        self._logger = threading.Thread(target=self._gather_log, args=[self._process], daemon=True)
        self._logger.start()
        return self

    @property
    def process(self) -> subprocess.Popen[str]:
        assert self._process, "the daemon is not running"
        return self._process

    def workers(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children()

    def stop(self, how: int = signal.SIGTERM) -> int:
        """The exit code."""
        if self.process.poll() is None:
            workers = self.workers()
            self.process.send_signal(how)
            self.process.wait(PATIENCE)
            for worker in workers:  # a container's first process can keep a stopped orphan alive
                with suppress(psutil.NoSuchProcess):
                    worker.resume()
        return self.wait()

    def wait(self) -> int:
        """The exit code, once the daemon and its workers have gone."""
        code = self.process.wait(PATIENCE)
        self._logger.join(PATIENCE)
        self._process = None
        assert not self._logger.is_alive(), "a worker has outlived the daemon, and holds its stderr"
        return code

    def fill_disk(self, full: bool = True) -> None:
        """Make every write to a file fail, for the daemon alone."""
        limits = (0 if full else psutil.RLIM_INFINITY, psutil.RLIM_INFINITY)
        psutil.Process(self.process.pid).rlimit(psutil.RLIMIT_FSIZE, limits)

    def ask(self, command: str, **arguments: Any) -> dict[str, Any]:
        return request(self.address, command, PATIENCE, **arguments)

    def answers(self) -> bool:
        with suppress(NoAnswerError):
            return bool(request(self.address, "status", 1.0))
        return False

    def listen(self, seconds: float = 0.0) -> Message | None:
        assert self._subscription
        if message := self._subscription.receive(seconds):
            self.messages.append(message)
        return message

    def until(self, condition: Callable[[], Found | None]) -> Found:
        """Listen until the condition gives something."""
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            if not self.listen() and self.process.poll() is not None:
                raise AssertionError(f"the daemon exited with {self.wait()}:\n{self.log[-4000:]}")
            assert time.monotonic() < deadline, f"waited in vain:\n{self.log[-4000:]}"
        return found

    def expect(self, topic: str, **fields: Any) -> Message:
        """The first such message after the one that the previous call gave."""

        def following() -> Message | None:
            while self._unread < len(self.messages):
                self._unread += 1
                if matches(self.messages[self._unread - 1], topic, **fields):
                    return self.messages[self._unread - 1]
            return None

        return self.until(following)

    def heard(self, topic: str, **fields: Any) -> list[Message]:
        return [message for message in self.messages if matches(message, topic, **fields)]

    def _gather_log(self, process: subprocess.Popen[str]) -> None:
        assert process.stderr
        with process.stderr as lines:
            for line in lines:
                self.log += line


def matches(message: Message, topic: str, **fields: Any) -> bool:
    return message["topic"] == topic and fields.items() <= message.items()
