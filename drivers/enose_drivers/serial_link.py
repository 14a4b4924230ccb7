"""A serial port or pySerial URL as a pipe of bytes, whose failures come with remedies."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import serial
from pydantic import Field

from enose_drivers.contract import DeviceError, Driver, DriverSettings

WAIT = 0.2  # seconds that a read waits for its first byte
_WRITE_WAIT = 2.0
_MOST_BYTES = 1 << 16
_TIMEOUTS_TO_WARM_UP = 6


class SerialSettings(DriverSettings):
    port: str = Field(min_length=1)
    baud: int = Field(115200, gt=0, lt=2**31)
    dtr: bool = True  # which restarts an Arduino as the port opens
    rts: bool = True


class ListeningSettings(SerialSettings):
    first_timeout: float | None = Field(None, gt=0)


class SerialLink:
    """A USB adapter that comes back under another name is found again by its serial number."""

    def __init__(self, settings: SerialSettings) -> None:
        self.name, self._settings = settings.port, settings
        self.heard_at: float | None = None  # when bytes last came since `open`, monotonic
        self.usb_serial: str | None = None
        self._followed: tuple[object, ...] | None = None
        self._port: Any = None
        self._socket: Any = None

    def open(self) -> None:
        self.heard_at = None
        adapters = {} if "://" in self.name else _usb_adapters()
        moved = [path for path, adapter in adapters.items() if adapter == self._followed]
        path = moved[0] if len(moved) == 1 else self.name
        try:
            self._port = _open_port(path, self._settings)
        except Exception as error:
            raise DeviceError(f"cannot open {path}: {_remedy(error, path)}") from error
        self._socket = self._port._socket if path.startswith("socket://") else None
        adapter = adapters.get(os.path.realpath(path))
        self.usb_serial = str(adapter[0]) if adapter else None
        # A link such as by-path already says which is meant, and cheap adapters share one number.
        if path in adapters and list(adapters.values()).count(adapters[path]) == 1:
            self._followed = self._followed or adapter

    def read(self) -> bytes:
        """All that has arrived, as soon as anything has."""
        with self._failing_as_lost():
            first: bytes = self._port.read(1)
            if not first:
                return first
            self.heard_at = time.monotonic()
            if self._socket is None:
                return first + self._port.read(self._port.in_waiting)
            # For a socket, pySerial's `in_waiting` is 0 or 1, which would mean a call a byte.
            with suppress(BlockingIOError):
                return first + self._socket.recv(_MOST_BYTES)
            return first

    def write(self, data: bytes) -> None:
        with self._failing_as_lost():
            self._port.write(data)

    def unanswered(self, device: str, heard_anything: bool) -> DeviceError:
        what = "only unreadable replies" if heard_anything else "no reply"
        return DeviceError(
            f"{what} from {self.name}. "
            f"Check the baud rate and the power, and that {device} is on this port"
        )

    def close(self) -> None:
        port, self._port = self._port, None
        if port is not None:
            with suppress(Exception):
                port.close()
            if self._socket is not None:
                self._socket.close()  # pySerial leaves it open if the peer has reset it

    @contextmanager
    def _failing_as_lost(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # beside OSError, pySerial lets termios.error through
            raise DeviceError(f"lost {self.name}: {error}. Check the cable") from error


ListeningSettingsT = TypeVar("ListeningSettingsT", bound=ListeningSettings)


class ListeningDriver(Driver[ListeningSettingsT]):
    """A board that talks unasked. Opening its port may restart it, and with that its warm-up."""

    def __init__(self, settings: ListeningSettingsT) -> None:
        super().__init__(settings)
        self._link = SerialLink(settings)

    @property
    def first_patience(self) -> float:
        return self.settings.first_timeout or _TIMEOUTS_TO_WARM_UP * self.patience

    @property
    def is_talking(self) -> bool:
        heard_at = self._link.heard_at
        return heard_at is not None and time.monotonic() - heard_at < self.patience

    def close(self) -> None:
        self._link.close()


def _open_port(path: str, settings: SerialSettings) -> Any:
    port = serial.serial_for_url(
        path, settings.baud, timeout=WAIT, exclusive=True, do_not_open=True
    )
    port.dtr, port.rts = settings.dtr, settings.rts
    if not path.startswith("rfc2217://"):  # which refuses one
        port.write_timeout = _WRITE_WAIT
    if path.startswith("socket://"):
        # Nothing on a new connection is stale, and pySerial would drop all that comes at once.
        port.reset_input_buffer = lambda: None
    port.open()
    return port


def serial_ports() -> list[Any]:
    """Return pySerial's description of each serial port of this computer."""
    from serial.tools import list_ports  # late: a URL needs none of the system's device libraries

    return list(list_ports.comports())


def _usb_adapters() -> dict[str, tuple[object, ...]]:
    return {
        port.device: (port.serial_number, port.vid, port.pid, port.interface)
        for port in serial_ports()
        if port.serial_number
    }


def _remedy(error: Exception, path: str) -> str:
    # On Windows pySerial gives the system's error as text, and a port in use is "denied".
    code = getattr(error, "errno", None)
    if code == errno.ENOENT or "FileNotFoundError(" in str(error):
        present = ", ".join(sorted(port.device for port in serial_ports())) or "none"
        return (
            f"no such port. Plug the device in, or set `port` to one that exists ({present}); "
            "on Linux, a name under /dev/serial/by-id/ never changes"
        )
    if code in (errno.EACCES, errno.EPERM):
        return (
            "permission denied. Add this user to the port's group "
            "(`sudo usermod -aG dialout $USER`), and log in again"
        )
    if code in (errno.EAGAIN, errno.EBUSY) or "PermissionError(" in str(error):
        return "another program has it. Stop the daemon or the terminal that is using the port"
    if "://" in path:
        return f"{error.__context__ or error}. Check the URL, and that its server is running"
    return f"{error}. Check that it is a serial port, and that it supports this `baud`"
