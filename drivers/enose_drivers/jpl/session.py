"""Pairs each command with its own reply."""

import random
import time

from enose_drivers.contract import DeviceError
from enose_drivers.framing import Reject
from enose_drivers.jpl.protocol import ReplyParser, encode
from enose_drivers.serial_link import SerialLink

REPLY_WAIT = 1.0
TRIES = 3


class Session:
    """Every command is safe to repeat, so a damaged or late reply costs a try and no sample."""

    def __init__(self, link: SerialLink, reject: Reject) -> None:
        self._link, self._reject = link, reject
        self._parser = ReplyParser(reject)
        self._tag = random.randrange(256)  # a reply to the last session may still be on its way
        self._heard_anything = False

    def ask(self, command: str) -> list[str]:
        """The words of the reply."""
        self._heard_anything = False
        for _ in range(TRIES):
            if reply := self._try(command):
                if reply[0] == "ERR":
                    raise DeviceError(_refusal(command, " ".join(reply[1:])))
                return reply
        raise self._link.unanswered("a JPL controller", self._heard_anything)

    def _try(self, command: str) -> list[str] | None:
        self._tag = (self._tag + 1) % 256
        self._link.write(encode(self._tag, command))
        deadline = time.monotonic() + REPLY_WAIT
        while True:
            overdue = time.monotonic() > deadline  # before the read, in case the host was paused
            data = self._link.read()
            self._heard_anything |= bool(data)
            for tag, words in self._parser.feed(data):
                # A port that echoes returns the command itself.
                if tag == self._tag and words != command.split():
                    return words
            if overdue:
                return None


def _refusal(command: str, reason: str) -> str:
    if reason == "RESET":
        return "the controller restarted. If it does so often, check its power"
    return f"the controller refused {command}: {reason}. Check its firmware version"
