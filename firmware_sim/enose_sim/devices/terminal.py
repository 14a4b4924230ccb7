"""A pseudo-terminal as the device's end of a serial port. Windows has none."""

import os
import select
import shutil
import tempfile
import termios
import time
import tty
from pathlib import Path

from enose_sim.wires import Wire


class Pty(Wire):
    """`address` is a link to the terminal, which is a new one each time that it is plugged in."""

    def __init__(self) -> None:
        super().__init__()
        self._link = Path(tempfile.mkdtemp(prefix="enose-")) / "port"
        self.address = str(self._link)
        self._master: int | None = None
        self.plug()

    def plug(self) -> None:
        if self._master is None:
            self._master, slave = os.openpty()
            tty.setraw(slave)
            self._link.symlink_to(os.ttyname(slave))
            os.close(slave)
            os.set_blocking(self._master, False)

    def unplug(self) -> None:
        if self._master is not None:
            self._link.unlink()
            os.close(self._master)
            self._master = None
            self._set_connected(False)

    def close(self) -> None:
        self.unplug()
        shutil.rmtree(self._link.parent)

    def runs_at(self, baud: int) -> bool:
        speed = getattr(termios, f"B{baud}")
        return self._master is None or termios.tcgetattr(self._master)[4] == speed

    def wait(self, seconds: float) -> None:
        if self.connected and self._master is not None:
            select.select([self._master], [], [], seconds)
        else:
            time.sleep(seconds)

    def receive(self) -> bytes:
        if self._master is None:
            return b""
        try:
            data = os.read(self._master, 1 << 16)
        except OSError as error:  # EIO while nobody has the other end open
            self._set_connected(isinstance(error, BlockingIOError))
            return b""
        self._set_connected(True)
        return data

    def _write(self, data: bytearray) -> int:
        assert self._master is not None
        return os.write(self._master, data)
