from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.messages import envelope
from enose_daemon.types.result import CLEAN_AIR
from enose_daemon.views.watch.calls import Calls
from tests.alarms.air import ANALYTES, ammonia

STEP = 10


class Night:
    """A real alarm engine, and whom its alerts and heartbeats call."""

    def __init__(self, interval=900):
        self.engine = AlarmEngine([Limit(analyte="ammonia", above=20, off_delay=0)], ANALYTES)
        self.calls = Calls(interval, {})
        self.now, self.alerts, self.told = 0, 0, []

    def hear(self, alerts):
        self.alerts += len(alerts)
        for topic, fields in [*alerts, ("heartbeat", {"alarms": self.engine.alarms()})]:
            self.told += self.calls.due(envelope(topic, "cabin", self.now, fields), self.now)

    def hold(self, result, seconds):
        for _ in range(seconds // STEP):
            self.now += STEP
            self.hear(self.engine.observe(self.now, result))

    def waver(self, times):
        for _ in range(times):
            self.hold(ammonia(25), 200)
            self.hold(CLEAN_AIR, 340)

    def states(self):
        return [f"{each['state']}{' again' * each.get('reminder', False)}" for each in self.told]


def test_an_alarm_calls_at_intervals_until_it_is_acknowledged():
    night = Night()
    night.hold(ammonia(80), 1000)
    night.hold(CLEAN_AIR, 1000)
    night.hear(night.engine.acknowledge())
    night.hold(CLEAN_AIR, 5000)
    assert night.states() == ["active", "active again", "recovered", "recovered again", "cleared"]


def test_four_hours_of_wavering_call_no_more_than_reminders_would():
    night = Night()
    night.waver(27)
    assert night.alerts == 54
    assert night.states()[:3] == ["active", "recovered", "active"]
    assert set(night.states()[3:]) == {"active again"}
    assert len(night.told) <= 3 + 16
    night.hold(CLEAN_AIR, 900)
    night.hold(ammonia(25), STEP)
    assert night.states()[-2:] == ["recovered again", "active"]


def test_a_wavering_alarm_that_grows_worse_calls_at_once():
    night = Night()
    night.waver(3)
    night.hold(ammonia(25), STEP)
    night.told.clear()
    night.hear([(topic, {**x, "severity": "critical"}) for topic, x in night.engine.standing()])
    assert night.states() == ["active"]


def test_with_no_interval_every_alert_calls():
    night = Night(interval=0)
    night.waver(5)
    night.hold(ammonia(25), 5000)
    assert night.states() == ["active", "recovered"] * 5 + ["active"]


def test_an_alarm_that_ended_before_the_notifier_began_still_calls():
    night = Night()
    night.engine.observe(0, ammonia(80))
    night.engine.observe(1, CLEAN_AIR)
    night.hold(CLEAN_AIR, 100)
    assert [(each["state"], each["peak"]) for each in night.told] == [("recovered", 80)]


def test_a_silence_that_lasts_calls_again():
    calls = Calls(900, {})
    told = calls.due(envelope("silence", "cabin", 0, {}), 0)
    told += [each for now in range(0, 2000, STEP) for each in calls.due(None, now)]
    told += calls.due(envelope("contact", "cabin", 2000, {}), 2000) + calls.due(None, 9000)
    assert [each["topic"] for each in told] == ["silence"] * 3 + ["contact"]


@given(st.lists(st.tuples(st.sampled_from("GGCCA"), st.sampled_from([10, 300, 950])), max_size=25))
def test_the_last_word_is_never_that_gas_has_gone_while_it_is_there(steps):
    night = Night()
    for what, seconds in steps:
        if what == "A":
            night.hear(night.engine.acknowledge())
        else:
            night.hold(ammonia(25) if what == "G" else CLEAN_AIR, seconds)
        if night.engine.state == "alarm":
            assert night.told[-1]["state"] in ("active", "acknowledged")
