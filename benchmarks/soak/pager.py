"""A real notifier, whose command can be made to fail, and what that command was given."""

import json
import subprocess

from benchmarks.rig import ENOSE, Rig
from enose_daemon.messages import Message


class Pager:
    """It asks for every alert, so that the audit can hold what came against the whole journal."""

    def __init__(self, daemon: Rig) -> None:
        self._folder, self._config = daemon.config.parent, daemon.config
        self._told, self._down = self._folder / "told", self._folder / "down"
        self._told.touch()
        self._process = self._start()

    def break_command(self) -> None:
        self._down.touch()

    def mend_command(self) -> None:
        self._down.unlink(missing_ok=True)

    def kill_and_restart(self) -> None:
        self.close()
        self._process = self._start()

    def delivered(self) -> list[Message]:
        whole_lines = self._told.read_text(encoding="utf-8").split("\n")[:-1]
        messages = map(json.loads, whole_lines)
        return [{key: x[key] for key in x if key != "summary"} for x in messages]

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        command = ["--exec", "test ! -e down && cat >> told", "--remind", "0"]
        place = ["--since", "0", "--bookmark", "bookmark.json"]
        return subprocess.Popen(
            [*ENOSE, "watch", str(self._config), *command, *place],
            cwd=self._folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
