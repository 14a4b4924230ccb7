"""What `enose watch` keeps across its own restarts."""

from pathlib import Path

from pydantic import BaseModel, Field

from enose_daemon.files.atomic import write_atomically
from enose_daemon.messages import Message
from enose_daemon.service.logs import Trouble
from enose_daemon.types.errors import InputError, explaining
from enose_daemon.views.watch.calls import Call
from enose_daemon.views.watch.delivery import Delivery

VERSION = 2


class Place(BaseModel):
    """The last journaled message that was taken in. Version 1 had no more than that."""

    bookmark: int
    journal: str | None = None
    seq: int | None = None
    undelivered: list[Delivery] = Field(default_factory=list)
    calls: dict[str, Call] = Field(default_factory=dict)


class Bookmark:
    """With no path it keeps the place in memory alone."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.place = _read(path) if path and path.exists() else Place(bookmark=VERSION)
        if path and not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent} for the bookmark")
        self._written = self.place.model_dump_json()
        self._trouble = Trouble(str(path))

    def move_to(self, message: Message) -> None:
        if message.get("seq") is not None:
            self.place.journal, self.place.seq = message.get("journal"), message["seq"]

    def save(self) -> None:
        """A full disk must not stop the alerts."""
        if not self.path or (text := self.place.model_dump_json()) == self._written:
            return
        try:
            write_atomically(self.path, text.encode())
        except OSError as error:
            self._trouble.failed(f"cannot write the bookmark: {error.strerror}")
        else:
            self._written = text
            self._trouble.recovered()


def _read(path: Path) -> Place:
    try:
        with explaining(path):
            place = Place.model_validate_json(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not a bookmark. Name a file that is new") from error
    if place.bookmark > VERSION:
        raise InputError(f"{path}: a bookmark of version {place.bookmark}; upgrade enose")
    place.bookmark = VERSION
    return place
