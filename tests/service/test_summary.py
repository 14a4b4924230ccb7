"""What the daemon keeps of what it said, through the outbox and a real journal."""

from contextlib import closing, contextmanager
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.service import outbox as outbox_module
from enose_daemon.service.outbox import Outbox
from enose_daemon.service.storage.journal import Journal, read_periods
from enose_daemon.service.storage.summary import NOT_RUNNING, PAUSED, Summary
from enose_daemon.types.result import CLEAN_AIR, invalid
from tests.alarms.air import ANALYTES, UNKNOWN, ammonia, gas


class Clock:
    now = 1000.0

    def time(self):
        return self.now

    monotonic = time


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(outbox_module, "time", clock := Clock())
    return clock


@contextmanager
def daemon(folder, sent=None):
    with closing(Journal(folder, 1e6)) as journal:
        yield Outbox("cabin", journal, (sent if sent is not None else []).append)


def hold(outbox, clock, result, seconds, **more):
    for _ in range(seconds):
        outbox.publish("reading", result.fields() | more)
        outbox.flush(lambda: b"state", list)
        clock.now += 1


def test_minutes_in_clean_air_seconds_in_an_event_and_one_period_for_a_blind_spell(tmp_path, clock):
    with daemon(tmp_path) as outbox:
        hold(outbox, clock, CLEAN_AIR, 120)
        for amount in 10, 80, 30, 30, 30, 5:
            hold(outbox, clock, ammonia(amount), 1, event_id=1)
        hold(outbox, clock, invalid("no device"), 300)
        hold(outbox, clock, CLEAN_AIR, 1)
        periods = outbox.periods(0, 100)
    assert [(p.start - 1000, p.end - 1000, p.reason or p.amounts) for p in periods] == [
        (0, 60, {}),
        (60, 120, {}),
        (120, 125, {"ammonia": [10, 80, "ppm"]}),
        (125, 126, {"ammonia": [5, 5, "ppm"]}),
        (126, 426, "no device"),
        (426, 426, {}),
    ]


def test_a_crash_is_a_spell_with_no_reading_that_errs_long_by_seconds(tmp_path, clock):
    with daemon(tmp_path) as outbox:
        hold(outbox, clock, CLEAN_AIR, 178)
    clock.now += 14
    with daemon(tmp_path) as outbox:
        hold(outbox, clock, CLEAN_AIR, 1)
    [spell] = [period for period in read_periods(tmp_path) if period.status == "invalid"]
    assert (spell.reason, spell.end) == (NOT_RUNNING, 1192)
    assert 14 <= spell.end - spell.start <= 14 + outbox_module.SUMMARY_SECONDS


def test_a_pause_is_not_clean_air(tmp_path, clock):
    with daemon(tmp_path) as outbox:
        hold(outbox, clock, CLEAN_AIR, 5)
        clock.now += 40
        hold(outbox, clock, CLEAN_AIR, 1)
        assert [period.reason for period in outbox.periods(0, 9)] == [None, PAUSED, None]


def test_an_alarm_keeps_the_time_of_its_activation_across_an_outage(tmp_path, clock):
    engine = AlarmEngine([Limit(analyte="ammonia", above=20, off_delay=0)], ANALYTES)
    with daemon(tmp_path, sent := []) as outbox:
        outbox.alert(engine.observe(0, ammonia(30)))
        outbox.flush(lambda: b"state", list)
    clock.now += 600
    with daemon(tmp_path, sent) as outbox:
        outbox.publish("heartbeat", {"alarms": engine.alarms()})
        outbox.alert(engine.observe(1, CLEAN_AIR))
        clock.now += 1
        outbox.alert(engine.observe(2, ammonia(30)))
        outbox.flush(lambda: b"state", list)
    alarms = [message.get("alarms", [message])[0] for message in sent]
    assert [alarm["raised_at"] for alarm in alarms] == [1000, 1000, 1000, 1601]


RESULTS = [CLEAN_AIR, invalid("a"), invalid("b"), UNKNOWN, ammonia(9), ammonia(80)]
RESULTS += [gas("ethanol", 5), gas("ethanol", 500, over_range=True)]


@given(st.lists(st.tuples(st.sampled_from([1, 2, 9, 50]), st.sampled_from(RESULTS)), max_size=80))
def test_periods_leave_no_hole_and_each_reading_lies_within_one(steps):
    summary, now = Summary(None), 0
    for step, result in steps:
        now += step
        summary.take({"topic": "reading", "time": now, **result.fields()})
        period = summary.unsaved[-1]
        assert (period.status, period.reason) == (result.status, result.reason)
        found = {finding.name: finding.concentration for finding in result.analytes}
        for name in period.amounts.keys() | found.keys():
            assert period.amounts[name][0] <= found.get(name, 0) <= period.amounts[name][1]
    assert all(one.end == other.start for one, other in pairwise(summary.unsaved))
