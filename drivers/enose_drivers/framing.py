"""Cuts a stream of bytes into frames, in bounded memory."""

from collections.abc import Callable

Reject = Callable[[bytes], None]


class Framer:
    """Frames end in one `delimiter` byte. One longer than `longest` is rejected whole, once."""

    def __init__(self, delimiter: bytes, longest: int, reject: Reject) -> None:
        self._delimiter, self._longest, self._reject = delimiter, longest, reject
        self.pending = b""
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes]:
        """The frames that `data` completes, less the empty ones."""
        *frames, self.pending = (self.pending + data).split(self._delimiter)
        if self._skipping and frames:
            self._skipping, frames = False, frames[1:]
        for frame in frames:
            if len(frame) > self._longest:
                self._reject(frame)
        if len(self.pending) > self._longest and not self._skipping:
            self._reject(self.pending)
            self._skipping = True
        if self._skipping:
            self.pending = b""
        return [frame for frame in frames if 0 < len(frame) <= self._longest]

    def skip_to_next(self) -> None:
        """Ignore the frame in progress, whose start was not seen."""
        self.pending, self._skipping = b"", True
