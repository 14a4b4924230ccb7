import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgpack
import pytest

from enose_daemon.service.storage.journal import Journal, read_journal, read_periods
from enose_daemon.service.storage.summary import Period
from enose_daemon.types.errors import InputError


def entries(first, count):
    return [("health", msgpack.packb({"seq": first + n, "text": "x" * 500})) for n in range(count)]


def filled(folder, count=3):
    with closing(Journal(folder, 1e6)) as journal:
        journal.append(entries(1, count), b"state")
    return journal


def test_carries_on_with_its_id_number_and_state(tmp_path):
    old = filled(tmp_path)
    with closing(Journal(tmp_path, 1e6)) as new:
        assert (new.id, new.seq, new.state) == (old.id, 3, b"state")
        new.append(entries(4, 2), b"later")
        assert [message["seq"] for message in new.since(1, limit=3)] == [2, 3, 4]
        assert [message["seq"] for message in read_journal(tmp_path)] == [1, 2, 3, 4, 5]


def test_drops_the_oldest_past_its_quota_and_keeps_counting(tmp_path):
    with closing(Journal(tmp_path, 100e3)) as journal:
        for _ in range(200):
            journal.append(entries(journal.seq + 1, 5), b"state")
    kept = [message["seq"] for message in read_journal(tmp_path)]
    assert kept == list(range(kept[0], 1001))
    assert len(kept) > 100
    assert journal.path.stat().st_size < 120e3
    assert Journal(tmp_path, 1).seq == 1000


def test_a_newer_format_is_refused_and_untouched(tmp_path):
    path = filled(tmp_path).path
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"journal\.db.*format version 3"):
        Journal(tmp_path, 1e6)
    assert path.read_bytes() == before
    with pytest.raises(InputError, match="format version 3"):
        list(read_journal(tmp_path))


@pytest.mark.parametrize("kept_bytes", [10, 5000, 20000])
def test_a_damaged_journal_is_set_aside(tmp_path, kept_bytes):
    old = filled(tmp_path, 100)
    damaged = old.path.read_bytes()[:kept_bytes].ljust(60000, b"\xa5")
    old.path.write_bytes(damaged)
    with closing(Journal(tmp_path, 1e6)) as new:
        new.append(entries(1, 1), b"")
    assert new.id != old.id
    assert new.damaged_copy.read_bytes() == damaged
    assert len(list(read_journal(tmp_path))) == 1


def test_readings_past_the_quota_push_out_no_message(tmp_path):
    with closing(Journal(tmp_path, 200e3)) as journal:
        journal.append(entries(1, 50), b"state")
        for first in range(1, 20_000, 100):
            periods = [Period(n, n, n + 1, "none") for n in range(first, first + 100)]
            journal.append([], None, periods)
    kept = [period.id for period in read_periods(tmp_path)]
    assert kept == list(range(kept[0], 20_001))
    assert 2000 < len(kept) < 10_000
    assert len(list(read_journal(tmp_path))) == 50
    assert journal.path.stat().st_size < 230e3


@pytest.mark.skipif(os.name != "posix", reason="it needs POSIX permissions")
def test_a_stopped_daemons_journal_is_read_without_the_right_to_write_its_folder():
    with TemporaryDirectory() as name:
        filled(folder := Path(name))
        folder.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)  # root may write anywhere
        try:
            assert len(list(read_journal(folder))) == 3
        finally:
            os.seteuid(user)
            folder.chmod(0o700)
