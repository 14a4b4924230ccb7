"""Cuts a stream of bytes into frames, in bounded memory."""

from collections.abc import Callable

Reject = Callable[[bytes], None]


class Framer:
    """Frames end in one `delimiter` byte. One longer than `longest` is rejected whole, once.

    With `mid_frame`, the stream may begin anywhere, so what precedes a delimiter is no frame.
    """

    def __init__(
        self, delimiter: bytes, longest: int, reject: Reject, *, mid_frame: bool = False
    ) -> None:
        self._delimiter, self._longest, self._reject = delimiter, longest, reject
        self.pending = b""
        self._headless, self._overlong = mid_frame, False

    def feed(self, data: bytes) -> list[bytes]:
        """The frames that `data` completes, less the empty ones."""
        *frames, self.pending = (self.pending + data).split(self._delimiter)
        if frames and (self._headless or self._overlong):
            self._headless = self._overlong = False
            del frames[0]
        for frame in frames:
            if len(frame) > self._longest:
                self._reject(frame)
        if len(self.pending) > self._longest:
            if not self._overlong:
                self._reject(self.pending)
            self.pending, self._overlong = b"", True
        return [frame for frame in frames if 0 < len(frame) <= self._longest]
