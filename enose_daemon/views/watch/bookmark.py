"""A file that keeps a subscriber's place in the journal across its own restarts."""

import json
from pathlib import Path

from enose_daemon.files.atomic import write_atomically
from enose_daemon.messages import Message
from enose_daemon.service.logs import Trouble
from enose_daemon.types.errors import InputError

VERSION = 1


class Bookmark:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._trouble = Trouble(str(path))
        self.journal: str | None = None
        self.seq: int | None = None
        if path.exists():
            self._read()
        elif not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent} for the bookmark")

    def move_to(self, message: Message) -> None:
        """Call when the message has been handled. A full disk must not stop the alerts."""
        journal, seq = message.get("journal"), message.get("seq")
        if seq is None or (journal, seq) == (self.journal, self.seq):
            return
        try:
            place = {"bookmark": VERSION, "journal": journal, "seq": seq}
            write_atomically(self._path, json.dumps(place).encode())
        except OSError as error:
            self._trouble.failed(f"cannot write the bookmark: {error.strerror}")
        else:
            self.journal, self.seq = journal, seq
            self._trouble.recovered()

    def _read(self) -> None:
        try:
            place = json.loads(self._path.read_bytes())
            if (version := place["bookmark"]) != VERSION:
                raise InputError(f"{self._path}: a bookmark of version {version}; upgrade enose")
            self.journal, self.seq = place["journal"], int(place["seq"])
        except OSError as error:
            raise InputError(f"{self._path}: cannot read the bookmark: {error.strerror}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._path}: not a bookmark. Name a file that is new") from error
