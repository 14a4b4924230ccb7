"""The numbered messages and the saved state, which one SQLite transaction writes together."""

import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import msgpack

from enose_daemon.types.errors import InputError

FORMAT_VERSION = 1
FILE_NAME = "journal.db"

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS messages (seq INTEGER PRIMARY KEY, topic TEXT, body BLOB);
CREATE TABLE IF NOT EXISTS saved (name TEXT PRIMARY KEY, value);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

Entry = tuple[str, bytes]  # a topic and a message, as published


class JournalError(Exception):
    """The disk refused. Nothing was written, and a later try may succeed."""


class Journal:
    """Opening writes nothing, so a daemon can start on a full disk."""

    def __init__(self, state_dir: Path, quota_bytes: float) -> None:
        self.path = state_dir / FILE_NAME
        self.id = uuid.uuid4().hex
        self.seq = 0
        self.events = 0  # the newest event's id, which must outlive a damaged state
        self.state: bytes | None = None  # as it was found at the start
        self.damaged_copy: Path | None = None
        self._quota_bytes = quota_bytes
        self._database: sqlite3.Connection | None = None
        if self.path.exists():
            self._load()

    def append(self, entries: Sequence[Entry], state: bytes | None) -> None:
        """Durable on return. The entries take the numbers after `seq`."""
        rows = [(self.seq + place, *entry) for place, entry in enumerate(entries, 1)]
        saved = {"id": self.id, "events": self.events, **({"state": state} if state else {})}
        with self._transaction() as database:
            database.executemany("REPLACE INTO messages VALUES (?, ?, ?)", rows)
            database.executemany("REPLACE INTO saved VALUES (?, ?)", saved.items())
            self._trim(database, self.seq)
        self.seq += len(entries)

    def since(self, seq: int, limit: int) -> list[dict[str, Any]]:
        with self._transaction() as database:
            return list(_messages(database, seq, limit))

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database or self._connect() as database:
                yield database
        except sqlite3.Error as error:
            raise JournalError(f"{self.path}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        with ExitStack() as on_failure:
            database = on_failure.enter_context(closing(sqlite3.connect(self.path, timeout=0.5)))
            if not _has_tables(database, self.path):
                database.executescript(_SCHEMA)
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
            on_failure.pop_all()
        self._database = database
        return database

    def _trim(self, database: sqlite3.Connection, newest_old: int) -> None:
        """Past the quota, drop the oldest tenth. The newest entry stays: it holds the count."""
        [(used,)] = database.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        if used > self._quota_bytes:
            [(oldest,)] = database.execute("SELECT coalesce(min(seq), 0) FROM messages")
            first_kept = min(newest_old, oldest + 1 + (newest_old - oldest) // 10)
            database.execute("DELETE FROM messages WHERE seq < ?", (first_kept,))

    def _read(self, locking_mode: str) -> None:
        with closing(sqlite3.connect(self.path)) as database:
            database.execute(f"PRAGMA locking_mode = {locking_mode}")
            if not _has_tables(database, self.path):
                return
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            saved = dict(database.execute("SELECT name, value FROM saved"))
            [(self.seq,)] = database.execute("SELECT coalesce(max(seq), 0) FROM messages")
        self.id, self.events = saved.get("id", self.id), saved.get("events", 0)
        self.state = saved.get("state")

    def _load(self) -> None:
        try:
            try:
                self._read("NORMAL")
            except sqlite3.OperationalError:
                self._read("EXCLUSIVE")  # a full disk has no room for the shared-memory file
        except sqlite3.OperationalError as error:
            raise InputError(f"{self.path}: {error}. Check its folder's permissions") from error
        except sqlite3.DatabaseError:
            self.damaged_copy = self.path.with_name(f"damaged-{self.id[:8]}.db")
            for file in self.path.parent.glob(f"{FILE_NAME}*"):
                file.rename(file.with_name(file.name.replace(FILE_NAME, self.damaged_copy.name)))


@contextmanager
def open_to_read(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """The journal of a daemon that may be running."""
    path = state_dir.absolute() / FILE_NAME
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            _has_tables(database, path)
            yield database
    except sqlite3.Error as error:
        raise InputError(f"{path}: no readable journal ({error}). `enose run` writes it") from error


def read_journal(state_dir: Path) -> Iterator[dict[str, Any]]:
    """Every message in order, each with its `topic`."""
    with open_to_read(state_dir) as database:
        yield from _messages(database, 0, -1)


def _messages(database: sqlite3.Connection, seq: int, limit: int) -> Iterator[dict[str, Any]]:
    query = "SELECT topic, body FROM messages WHERE seq > ? ORDER BY seq LIMIT ?"
    for topic, body in database.execute(query, (seq, limit)):
        yield {"topic": topic, **msgpack.unpackb(body)}


def _has_tables(database: sqlite3.Connection, path: Path) -> bool:
    [(version,)] = database.execute("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the journal has format version {version}, and this enose reads up to "
            f"{FORMAT_VERSION}. Upgrade enose, or give the config another `state_dir`"
        )
    return version > 0
