"""What a restart carries on from."""

import zlib
from pathlib import Path
from typing import Any

from pydantic import Field

from enose_daemon.files.atomic import write_atomically
from enose_daemon.service.storage.journal import FILE_NAME, open_to_read
from enose_daemon.types.data import Record, pack, unpack
from enose_daemon.types.errors import InputError

FORMAT_VERSION = 2


class SavedState(Record):
    """Each part is whatever its owner's `save` gave."""

    saved_at: float | None = None  # UTC seconds since the epoch
    device: str | None = None  # the identity that `stream` belongs to
    sampled_at: float | None = None  # UTC seconds at which its newest sample arrived
    stream: dict[str, Any] | None = None
    backlog: list[dict[str, Any]] = Field(default_factory=list)
    present: list[str] = Field(default_factory=list)
    open_event: dict[str, Any] | None = None
    alarms: dict[str, Any] | None = None
    bump: dict[str, Any] = Field(default_factory=dict)
    recent_events: dict[str, Any] = Field(default_factory=dict)
    unknowns: dict[str, Any] | None = None

    def to_bytes(self) -> bytes:
        """A byte of version, then zlib, which has a checksum of its own."""
        return bytes([FORMAT_VERSION]) + zlib.compress(pack(self), 1)


def state_from_bytes(raw: bytes, state_dir: Path) -> SavedState:
    """Damage raises ValueError, and a newer format InputError."""
    try:
        content = zlib.decompress(raw[1:])
    except (zlib.error, TypeError) as error:
        raise ValueError("its checksum is wrong") from error
    if raw[0] > FORMAT_VERSION:
        raise InputError(
            f"{state_dir / FILE_NAME}: the saved state has format version {raw[0]}, and this enose "
            f"reads up to {FORMAT_VERSION}. Upgrade enose, or give the config another `state_dir`"
        )
    fields = unpack(content)
    if raw[0] == 1 and isinstance(fields, dict):
        fields.pop("masked", None)  # a copy of what the stream's own state holds
        fields["sampled_at"] = fields.get("saved_at")
    return SavedState.model_validate(fields)


def read_state(state_dir: Path) -> SavedState:
    """The newest state of a daemon that may be running."""
    with open_to_read(state_dir) as database:
        row = database.execute("SELECT value FROM saved WHERE name = 'state'").fetchone()
    try:
        return state_from_bytes(row[0], state_dir) if row else SavedState()
    except ValueError as error:
        raise InputError(f"{state_dir / FILE_NAME}: the saved state is damaged") from error


def keep_refused(raw: bytes, state_dir: Path) -> str:
    """Set a state aside before it is overwritten, and say where."""
    raw = raw if isinstance(raw, bytes) else repr(raw).encode()
    path = state_dir / f"refused-{zlib.crc32(raw):08x}.state"
    try:
        write_atomically(path, raw)
    except OSError as error:
        return f"It could not be kept: {error.strerror}"
    return f"It is kept in {path}"
