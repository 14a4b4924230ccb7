"""What differs between Windows and the POSIX systems, Linux and macOS among them."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

WINDOWS = sys.platform == "win32"

if sys.platform == "win32":
    import _winapi
    import msvcrt

    STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGBREAK}
    HANGUP_SIGNALS: set[signal.Signals] = set()
    # Options of `Popen` that keep the terminal's Ctrl-C from the child.
    OWN_PROCESS_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}

    def kill_process_group(process: subprocess.Popen[Any]) -> None:
        """End a child that was started with `OWN_PROCESS_GROUP`, and whatever it has started."""
        subprocess.run(["taskkill", "/f", "/t", "/pid", str(process.pid)], capture_output=True)
        process.kill()

    def sync_folder(folder: Path) -> None:
        """Do nothing: a folder cannot be opened, and NTFS journals a rename by itself."""

    def command_line(words: Sequence[object]) -> str:
        """Join the words so that the user can paste them into a shell."""
        return subprocess.list2cmdline(map(str, words))

    def private_endpoint(folder: Path, name: str) -> str:
        """Return a free port of the loopback interface, as pyzmq has no ipc:// here."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return f"tcp://127.0.0.1:{probe.getsockname()[1]}"

    def allow_reading_in_background() -> None:
        """Do nothing: a shell never suspends a program that reads the console."""

    @contextmanager
    def unechoed_keys() -> Iterator[None]:
        """Do nothing: `read_keys` takes the console's keys one by one, with no echo."""
        yield

    def read_keys() -> bytes | None:
        """Return what waits on stdin as UTF-8, b"" at its end, or None if nothing waits."""
        if sys.stdin.isatty():
            keys = ""
            while msvcrt.kbhit():
                key = msvcrt.getwch()
                if key in "\x00\xe0" and msvcrt.kbhit():  # an arrow or function key is a pair
                    msvcrt.getwch()
                else:
                    keys += key.replace("\r", "\n")
            return keys.encode(errors="replace") or None
        with suppress(OSError):  # a file, or a pipe that has ended, is read at once
            if not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()))[0]:
                return None
        return os.read(sys.stdin.fileno(), 4096)

else:
    import select
    import shlex
    import termios
    import tty

    STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
    HANGUP_SIGNALS = {signal.SIGHUP}
    OWN_PROCESS_GROUP: dict[str, Any] = {"process_group": 0}

    def kill_process_group(process: subprocess.Popen[Any]) -> None:
        """End a child that was started with `OWN_PROCESS_GROUP`, and whatever it has started."""
        os.killpg(process.pid, signal.SIGKILL)

    def sync_folder(folder: Path) -> None:
        """Make a rename in this folder outlast a power cut."""
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def command_line(words: Sequence[object]) -> str:
        """Join the words so that the user can paste them into a shell."""
        return shlex.join(map(str, words))

    def private_endpoint(folder: Path, name: str) -> str:
        """Return a ZeroMQ endpoint that nothing else uses. The folder's path must be short."""
        return f"ipc://{folder}/{name}"

    def allow_reading_in_background() -> None:
        """Keep the shell from suspending a background job that reads the terminal."""
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)

    @contextmanager
    def unechoed_keys() -> Iterator[None]:
        """Have the terminal on stdin pass on each key as it is pressed, with no echo."""
        before = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)

    def read_keys() -> bytes | None:
        """Return what waits on stdin as UTF-8, b"" at its end, or None if nothing waits."""
        waiting = select.select([sys.stdin], [], [], 0)[0]
        return os.read(sys.stdin.fileno(), 4096) if waiting else None
