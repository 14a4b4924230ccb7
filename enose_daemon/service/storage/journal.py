"""The numbered messages, the summary of the readings and the saved state, in one SQLite file."""

import sqlite3
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import msgpack

from enose_daemon.service.storage.summary import Period
from enose_daemon.types.errors import InputError

FORMAT_VERSION = 2
FILE_NAME = "journal.db"

# Version 1 had no `periods`, so this script also migrates it.
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS messages (seq INTEGER PRIMARY KEY, topic TEXT, body BLOB);
CREATE TABLE IF NOT EXISTS saved (name TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS periods (
    id INTEGER PRIMARY KEY, start REAL, end REAL, status TEXT, reason TEXT, complete, amounts BLOB
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_PERIOD_BYTES = 40  # a row without its reason and its amounts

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
        self.last_period: Period | None = None  # likewise
        self.tables: dict[str, dict[str, Any]] = {}  # small maps that every write saves
        self.damaged_copy: Path | None = None
        self._quota_bytes = quota_bytes
        self._database: sqlite3.Connection | None = None
        if self.path.exists():
            self._load()

    def append(
        self, entries: Sequence[Entry], state: bytes | None, periods: Iterable[Period] = ()
    ) -> None:
        """Entries and a state are durable on return. The entries take the numbers after `seq`."""
        rows = [(self.seq + place, *entry) for place, entry in enumerate(entries, 1)]
        saved = {"id": self.id, "events": self.events, "tables": msgpack.packb(self.tables)}
        with self._transaction() as database:
            # Periods alone come every few seconds, and are not worth a wait for the disk.
            database.execute(f"PRAGMA synchronous = {'FULL' if rows or state else 'NORMAL'}")
            database.executemany("REPLACE INTO messages VALUES (?, ?, ?)", rows)
            database.executemany(
                "REPLACE INTO periods VALUES (?, ?, ?, ?, ?, ?, ?)", map(_period_row, periods)
            )
            if rows or state:
                saved |= {"state": state} if state else {}
                database.executemany("REPLACE INTO saved VALUES (?, ?)", saved.items())
            self._trim(database)
        self.seq += len(entries)

    def since(self, seq: int, limit: int) -> list[dict[str, Any]]:
        with self._transaction() as database:
            return list(_messages(database, seq, limit))

    def periods(self, after: int, limit: int) -> list[Period]:
        with self._transaction() as database:
            return list(_periods(database, after, limit))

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
            if _version(database, self.path) < FORMAT_VERSION:
                database.executescript(_SCHEMA)
            database.execute("PRAGMA journal_mode = WAL")
            on_failure.pop_all()
        self._database = database
        return database

    def _trim(self, database: sqlite3.Connection) -> None:
        """Past the quota, drop the oldest tenth of the periods or of the messages.

        Periods give way first once they fill half of it. The newest row stays: it holds the count.
        """
        [(used,)] = database.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        if used <= self._quota_bytes:
            return
        [(in_periods,)] = database.execute(
            "SELECT total(? + length(amounts) + length(coalesce(reason, ''))) FROM periods",
            (_PERIOD_BYTES,),
        )
        table = "periods" if in_periods > self._quota_bytes / 2 else "messages"
        [(oldest, newest)] = database.execute(f"SELECT min(rowid), max(rowid) FROM {table}")
        if table == "messages":
            newest = self.seq  # those of this transaction have not been published yet
        if oldest is not None:
            first_kept = min(newest, oldest + 1 + (newest - oldest) // 10)
            database.execute(f"DELETE FROM {table} WHERE rowid < ?", (first_kept,))

    def _read(self, locking_mode: str) -> None:
        with closing(sqlite3.connect(self.path)) as database:
            database.execute(f"PRAGMA locking_mode = {locking_mode}")
            if not (version := _version(database, self.path)):
                return
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            saved = dict(database.execute("SELECT name, value FROM saved"))
            [(self.seq,)] = database.execute("SELECT coalesce(max(seq), 0) FROM messages")
            if version > 1:
                [(newest,)] = database.execute("SELECT coalesce(max(id), 0) FROM periods")
                self.last_period = next(_periods(database, newest - 1, 1), None)
        self.tables = msgpack.unpackb(saved["tables"]) if "tables" in saved else {}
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
        # With no write-ahead log the daemon is stopped. SQLite would make a log in order to read,
        # which takes the right to write the folder.
        mode = "mode=ro" if path.with_name(f"{FILE_NAME}-wal").exists() else "mode=ro&immutable=1"
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as database:
            _version(database, path)
            yield database
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"{path}: no readable journal ({error}). `enose run` writes it") from error


def read_journal(state_dir: Path) -> Iterator[dict[str, Any]]:
    """Every message in order, each with its `topic`."""
    with open_to_read(state_dir) as database:
        yield from _messages(database, 0, -1)


def read_periods(state_dir: Path) -> Iterator[Period]:
    """The summary of the readings, in the order in which they were published."""
    with open_to_read(state_dir) as database:
        if _version(database, state_dir) > 1:
            yield from _periods(database, 0, -1)


def _period_row(period: Period) -> tuple[object, ...]:
    *plain, amounts = vars(period).values()
    return *plain, msgpack.packb(amounts)


def _periods(database: sqlite3.Connection, after: int, limit: int) -> Iterator[Period]:
    query = "SELECT * FROM periods WHERE id > ? ORDER BY id LIMIT ?"
    for number, start, end, status, reason, complete, raw in database.execute(
        query, (after, limit)
    ):
        yield Period(number, start, end, status, reason, bool(complete), msgpack.unpackb(raw))


def _messages(database: sqlite3.Connection, seq: int, limit: int) -> Iterator[dict[str, Any]]:
    query = "SELECT topic, body FROM messages WHERE seq > ? ORDER BY seq LIMIT ?"
    for topic, body in database.execute(query, (seq, limit)):
        yield {"topic": topic, **msgpack.unpackb(body)}


def _version(database: sqlite3.Connection, path: Path) -> int:
    """0 for a file with no tables yet. A newer format raises InputError."""
    [(version,)] = database.execute("PRAGMA user_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the journal has format version {version}, and this enose reads up to "
            f"{FORMAT_VERSION}. Upgrade enose, or give the config another `state_dir`"
        )
    return version
