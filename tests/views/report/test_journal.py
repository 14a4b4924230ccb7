"""The incident log, on journals that a real outbox and alarm engine write on the test's clock."""

import shutil
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.service import outbox as outbox_module
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.storage.journal import Journal
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR, invalid
from enose_daemon.views.quantities import duration
from enose_daemon.views.report import subjects
from enose_sim import Release
from tests.alarms.air import ANALYTES, ammonia
from tests.service.harness import ARRAY, LEAK, LIMIT, Rig, calibrated, replay

MIDNIGHT = 1_800_057_600  # 2027-01-16 00:00:00 UTC
STEP = 5


class Day:
    def __init__(self, folder):
        self.now, self._folder = float(MIDNIGHT), folder
        self.engine = AlarmEngine([Limit(analyte="ammonia", above=20, off_delay=0)], ANALYTES)

    @contextmanager
    def running(self, quota=1e7):
        with closing(Journal(self._folder, quota)) as journal:
            self.outbox = Outbox("<b>cabin</b>", journal, lambda _: None)
            self.outbox.health("daemon", True, "started")
            yield

    def hold(self, result, seconds, **more):
        for _ in range(seconds // STEP):
            self.outbox.publish("reading", result.fields() | more)
            self.outbox.alert(self.engine.observe(self.now, result))
            self.outbox.flush(lambda: b"state", list)
            self.now += STEP

    def act(self, alerts, **who):
        self.outbox.alert((topic, fields | who) for topic, fields in alerts)


@pytest.fixture
def day(tmp_path, monkeypatch):
    day = Day(tmp_path)
    clock = SimpleNamespace(time=lambda: day.now, monotonic=lambda: day.now)
    monkeypatch.setattr(outbox_module, "time", clock)
    monkeypatch.setattr(subjects, "time", clock)
    return day


def test_each_alarm_event_and_blind_spell_is_told_from_when_to_when(shown, day, tmp_path):
    with day.running():
        day.hold(CLEAN_AIR, 185)
    day.now += 9
    with day.running():
        day.hold(CLEAN_AIR, 5)
        day.now += 1
        day.hold(ammonia(90), 9000)
        day.hold(CLEAN_AIR, 100)
        day.hold(ammonia(30), 60)
        day.act(day.engine.acknowledge(), operator="night shift", by="desk")
        day.hold(CLEAN_AIR, 40)
        day.hold(invalid("no device"), 300)
        day.outbox.record("event.start", {"event_id": 1, "start": 0.0})
        day.hold(ammonia(25), 60, event_id=1)
        day.hold(ammonia(70), 65, event_id=1)
        shown(tmp_path)

    alarm = "ammonia above 20 ppm ammonia-20, high"
    by = "2027-01-16 02:36:00 by night shift (key desk)"
    assert shown.rows("Alarms") == [
        [alarm, "2027-01-16 00:03:20", "02:33:20", "2 h 30 min", "90 ppm", by],
        [alarm, "2027-01-16 02:35:00", "02:36:00", "1 min", "30 ppm", by],
        [alarm, "2027-01-16 02:41:40", "not ended", "at least 2 min", "70 ppm", "not acknowledged"],
    ]
    assert shown.rows("Spells") == [
        ["2027-01-16 00:03:00", "00:03:14", "14 s", "the daemon was not running"],
        ["2027-01-16 02:36:40", "02:41:40", "5 min", "no device"],
    ]
    [event] = shown.rows("Events")
    assert event[2:] == ["not ended", "at least 2 min", "highest so far: ammonia 70 ppm"]
    assert "Instrument <b>cabin</b> Written 2027-01-16 02:43:45" in shown.text()
    assert "The quota has trimmed nothing" in shown.text()
    shown.assert_prints_well()

    day.now += 3600
    shown(tmp_path, start="2027-01-16 03:42+01:00")
    assert len(shown.rows("Alarms")) == 1
    assert [row[:2] for row in shown.rows("Spells")] == [["2027-01-16 02:43:40", "not ended"]]
    with pytest.raises(InputError, match="the journal begins at 2027-01-16 00:00:00"):
        shown(tmp_path, end="2026-01-01")


def test_it_says_that_the_quota_has_trimmed_it_and_what_the_shelf_hid(shown, day, tmp_path):
    with day.running(quota=70e3):
        for _ in range(100):
            day.hold(ammonia(30), STEP)
            day.hold(CLEAN_AIR, STEP)
        day.hold(ammonia(30), STEP)
        day.act(day.engine.shelve("ammonia", 600), operator="day shift")
        day.hold(CLEAN_AIR, 55)
        day.act(day.engine.shelve("ammonia", 0))
        day.hold(CLEAN_AIR, STEP)
    assert "The quota has trimmed the journal: its first" in shown(tmp_path).text()
    *_, until, lasted, _, actions = shown.rows("Alarms")[-1]
    assert (until, lasted) == ("by 00:17:40", "at most 1 min")
    assert actions == "shelved 2027-01-16 00:16:45 by day shift not acknowledged"
    shown.assert_prints_well()


def test_a_journal_of_version_1(shown, tmp_path):
    stored = Path(__file__).parents[2] / "released/v1/forward-in-leak.db"
    shutil.copy(stored, tmp_path / "journal.db")
    assert "This journal holds no readings" in shown(tmp_path).text()
    assert [row[2] for row in shown.rows("Alarms") + shown.rows("Events")] == ["not ended"] * 2


def test_a_real_daemons_journal_and_its_samples(shown, tmp_path):
    device = replay(tmp_path / "flight.csv", [Release(900, 1500, LEAK)], 3000)
    with Rig(tmp_path, calibrated(), device, alarm=[LIMIT]) as daemon:
        assert daemon.start().wait() == 0
    assert "ammonia-20 (recovered)" in shown(daemon.config, samples=True).text()
    assert shown.rows("Events")[0][-1].startswith("ammonia ")
    assert "ammonia" in shown.section("Readings").locator("svg").text_content()
    assert ARRAY.channels[0] in shown.section("traces").locator("svg").first.text_content()


def test_durations_keep_two_units():
    written = list(map(duration, [14, 60, 3599.7, 9000, 86400, 2.5 * 86400]))
    assert written == ["14 s", "1 min", "1 h", "2 h 30 min", "1 d", "2 d 12 h"]
