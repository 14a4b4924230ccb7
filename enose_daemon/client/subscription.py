"""A daemon's messages, with what PUB/SUB drops fetched from its journal."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import zmq

from enose_daemon.client.address import Address, NoAnswerError
from enose_daemon.client.control import request
from enose_daemon.client.cursor import Cursor
from enose_daemon.client.sockets import connect
from enose_daemon.messages import Message, decode, envelope
from enose_daemon.types.errors import InputError

PATIENCE = 5.0
_ASKING_TIME = 2.0
_ASKING_PAUSE = 0.5  # after no answer, for live messages to get through
_POLL_MS = 100


class Subscription:
    """Journaled messages come once and in order; readings and heartbeats as they arrive.

    Three topics are the client's own: `gap` for journaled messages that are gone, `silence` after
    `patience` seconds out of step with the daemon, and `contact` when that ends.
    To resume, give the `seq` and the `journal` of the last message that was handled.
    """

    def __init__(
        self,
        daemon: Address | str,
        since: int | None = None,
        *,
        journal: str | None = None,
        key: Path | None = None,
        patience: float = PATIENCE,
    ) -> None:
        self.address = Address.of(daemon, key)
        self._cursor = Cursor(since, journal)
        self._patience = patience
        self._instrument = str(self.address)
        self._due: deque[Message] = deque()
        self._silent = False
        self._heard_at = self._connected_at = self._ask_at = time.monotonic()
        self._socket = connect(zmq.SUB, self.address.publish, self.address.key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Message]:
        while message := self.receive():
            yield message

    def close(self) -> None:
        self._socket.close()

    @property
    def has_more(self) -> bool:
        """Whether messages that were fetched are still to be received."""
        return bool(self._due)

    def receive(self, timeout: float = math.inf) -> Message | None:
        """The next message, or None if there is none in about `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not self._due:
            if not self._step():
                self._notice_silence()
            if not self._due and time.monotonic() >= deadline:
                return None
        return self._due.popleft()

    def _step(self) -> bool:
        """Whether the daemon was heard, with nothing of its journal out of reach."""
        if not self.address.is_whole:
            with suppress(NoAnswerError):
                self.address = self.address.located(_ASKING_TIME)
                self._reconnect()
            return self.address.is_whole
        if self._cursor.behind and time.monotonic() >= self._ask_at:
            return self._catch_up()
        if not self._socket.poll(_POLL_MS):
            return False
        try:
            message = decode(self._socket.recv_multipart())
        except ValueError as error:
            raise InputError(f"{self.address.publish}: {error}") from error
        self._instrument = message["instrument"]
        admitted = self._cursor.admits(message)
        if self._cursor.behind and time.monotonic() >= self._ask_at:
            self._catch_up()  # first, so that a heartbeat follows the messages that it counts
            admitted = admitted or self._cursor.admits(message)
        if not self._cursor.behind:
            self._hear()
        if admitted:
            self._due.append(message)
        return not self._cursor.behind

    def _catch_up(self) -> bool:
        try:
            page = request(self.address, "since", _ASKING_TIME, seq=self._cursor.seq)
        except InputError:  # no answer, or a journal that cannot be read: it ends as silence
            self._ask_at = time.monotonic() + _ASKING_PAUSE
            return False
        self._instrument = page.get("instrument", self._instrument)
        self._hear()
        for item in self._cursor.take(page):
            self._due.append(item if isinstance(item, dict) else self._notice(*item))
        return True

    def _hear(self) -> None:
        self._heard_at = time.monotonic()
        if self._silent:
            self._silent = False
            self._due.append(self._notice("contact", {"text": "the daemon is heard again"}))

    def _notice_silence(self) -> None:
        now = time.monotonic()
        if now - self._heard_at < self._patience:
            return
        if not self._silent:
            self._silent = True
            text = f"no word from the daemon at {self.address.control}; the air is not known"
            self._due.append(self._notice("silence", {"text": text}))
        # A peer that lost power leaves a connection that looks open for ever.
        if now - self._connected_at > PATIENCE and not self._socket.poll(0):
            self._reconnect()

    def _reconnect(self) -> None:
        self._socket.close()
        self._socket = connect(zmq.SUB, self.address.publish, self.address.key)
        self._connected_at = time.monotonic()

    def _notice(self, topic: str, fields: dict[str, Any]) -> Message:
        return envelope(topic, self._instrument, time.time(), fields)


def subscribe(
    daemon: Address | str, since: int | None = None, *, key: Path | None = None
) -> Iterator[Message]:
    """Every message from now on or, with `since`, from after that `seq`."""
    with Subscription(daemon, since, key=key) as subscription:
        yield from subscription
