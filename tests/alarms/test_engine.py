import pytest

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR, Result, invalid
from tests.alarms.air import ANALYTES, UNKNOWN, ammonia, gas

LOST = invalid("no device")


class Bench:
    """An engine that gets one reading a second. Each method returns the states it announced."""

    def __init__(self, *limits):
        self.time = 0
        self.engine = None
        self.restart(*limits)

    def restart(self, *limits, analytes=ANALYTES):
        limits = [Limit(**{"analyte": "ammonia", "above": 20, **each}) for each in limits]
        self.engine = AlarmEngine(limits, analytes, self.engine and self.engine.save())

    def hold(self, result, seconds=1):
        alerts = []
        for _ in range(seconds):
            self.time += 1
            alerts += self.engine.observe(self.time, result)
        return states(alerts)

    def ack(self, name=None):
        return states(self.engine.acknowledge(name))

    def wait(self, seconds):
        return states(self.engine.advance(seconds))

    def standing(self):
        return {alarm["id"]: alarm["state"] for alarm in self.engine.alarms()}


def states(alerts):
    return [fields["state"] for _, fields in alerts]


def test_an_alert_carries_the_alarm_and_the_reading():
    engine = Bench({}).engine
    [(topic, fields)] = engine.observe(0, ammonia(31))
    assert topic == "alert.gas"
    expected = {"id": "ammonia-20", "analyte": "ammonia", "state": "active", "severity": "high"}
    assert fields.items() >= {**expected, "value": 31, **ammonia(31).fields()}.items()
    assert engine.state == "alarm"


def test_an_alarm_keeps_its_peak_and_shows_no_stale_value():
    bench = Bench({})
    for result in (ammonia(30), ammonia(70), ammonia(40), LOST):
        bench.hold(result)
    [alarm] = bench.engine.alarms()
    assert (alarm["peak"], alarm.get("value")) == (70, None)


def test_an_alarm_clears_only_when_recovered_and_acknowledged_in_either_order():
    bench = Bench({})
    assert bench.hold(ammonia(19), 5) == []
    assert bench.hold(ammonia(30), 5) == ["active"]
    assert bench.hold(CLEAN_AIR, 500) == ["recovered"]
    assert bench.ack() == ["cleared"]

    assert bench.hold(ammonia(30)) == ["active"]
    assert bench.ack() == ["acknowledged"]
    assert bench.ack() == bench.hold(ammonia(40), 50) == []
    assert bench.hold(CLEAN_AIR, 20) == ["cleared"]
    assert bench.standing() == {}


def test_a_recovered_alarm_is_active_when_its_gas_returns():
    bench = Bench({})
    announced = bench.hold(ammonia(30)) + bench.hold(CLEAN_AIR, 20) + bench.hold(ammonia(30))
    assert announced == ["active", "recovered", "active"]


def test_the_deadband_keeps_an_alarm_from_chattering():
    bench = Bench({"deadband": 5, "off_delay": 0})
    assert bench.hold(ammonia(21)) + bench.hold(ammonia(15), 99) == ["active"]
    assert bench.hold(ammonia(14.9)) == ["recovered"]


def test_delays_need_an_unbroken_run_and_pause_without_a_reading():
    bench = Bench({"on_delay": 10, "off_delay": 30})
    assert bench.hold(ammonia(30), 10) + bench.hold(CLEAN_AIR) + bench.hold(ammonia(30), 6) == []
    assert bench.hold(LOST, 100) + bench.hold(ammonia(30), 4) == []
    assert bench.hold(ammonia(30)) == ["active"]
    assert bench.hold(CLEAN_AIR, 20) + bench.hold(LOST, 100) + bench.hold(CLEAN_AIR, 10) == []
    assert bench.hold(CLEAN_AIR) == ["recovered"]


@pytest.mark.parametrize("limit", [{}, {"window": 60}])
@pytest.mark.parametrize(
    "doubtful",
    [
        LOST,
        invalid("reference air"),
        UNKNOWN,
        Result(status="unknown", analytes=ammonia(1).analytes),
        gas("ethanol", 500, over_range=True),
        ammonia(float("nan")),
    ],
)
def test_a_doubtful_result_never_clears_an_alarm(limit, doubtful):
    bench = Bench(limit)
    bench.hold(ammonia(30), 60)
    [alarm_id] = bench.standing()
    bench.ack()
    bench.hold(doubtful, 600)
    assert bench.standing()[alarm_id] == "acknowledged"


def test_what_can_be_read_beside_an_unknown_gas_drives_its_alarm():
    bench = Bench({})
    bench.hold(Result(status="unknown", analytes=ammonia(30).analytes), 2)
    assert bench.standing() == {"ammonia-20": "active", "unknown-gas": "active"}


def test_an_unknown_gas_needs_no_config():
    bench = Bench()
    bench.engine.observe(-1, UNKNOWN)
    [(topic, fields)] = bench.engine.observe(0, UNKNOWN)
    assert (topic, fields["analyte"], fields["nearest"]) == ("alert.unknown", None, "ethanol")
    assert bench.hold(LOST, 100) == []
    assert bench.hold(CLEAN_AIR, 20) == ["recovered"]


@pytest.mark.parametrize("before", [ammonia(60), ammonia(9), CLEAN_AIR])
def test_an_unknown_gas_alarms_once_it_outlasts_an_instant(before):
    bench = Bench()
    assert bench.hold(ammonia(60)) + bench.hold(before) + bench.hold(UNKNOWN) == []
    assert bench.hold(before) + bench.hold(UNKNOWN) == []
    assert bench.hold(UNKNOWN) == ["active"]


def test_a_gas_beyond_its_range_alarms_once_with_or_without_a_ceiling():
    for limits, expected in [([], "ammonia-over-range"), ([{"above": 100}], "ammonia-100")]:
        bench = Bench(*limits)
        bench.hold(ammonia(100, over_range=True))
        assert bench.standing() == {expected: "active"}


def test_a_mean_lets_a_short_peak_pass_and_catches_a_long_exposure():
    bench = Bench({"window": "15 min"})
    bench.hold(CLEAN_AIR, 900)
    assert bench.hold(ammonia(90), 60) + bench.hold(CLEAN_AIR, 1000) == []
    assert bench.hold(ammonia(40), 445) == []
    assert bench.hold(ammonia(40), 10) == ["active"]
    assert bench.standing() == {"ammonia-20-mean-15min": "active"}


def test_time_without_a_reading_neither_dilutes_nor_feeds_a_mean():
    bench = Bench({"window": 900})
    bench.hold(CLEAN_AIR, 900)
    assert bench.hold(ammonia(40), 400) + bench.hold(LOST, 2000) + bench.hold(ammonia(40), 45) == []
    assert bench.hold(ammonia(40), 10) == ["active"]


@pytest.mark.parametrize("jump", [-1e6, 1e6])
def test_a_step_of_the_clock_does_not_fill_a_mean(jump):
    bench = Bench({"window": "1 h"})
    bench.hold(ammonia(30), 3600)
    bench.hold(CLEAN_AIR)
    bench.time += jump
    assert bench.hold(CLEAN_AIR, 60) == []


def test_a_higher_severity_cancels_an_acknowledgement():
    bench = Bench({"severity": "warning"}, {"above": 50, "severity": "critical"})
    bench.hold(ammonia(30))
    bench.ack()
    bench.hold(ammonia(60))
    assert list(bench.standing().items()) == [("ammonia-50", "active"), ("ammonia-20", "active")]
    bench.ack("ammonia")
    assert bench.hold(ammonia(60), 5) == []


def test_a_fault_that_worsens_calls_again():
    engine = Bench().engine
    assert states(engine.fault("disk", "nearly full", "warning")) == ["active"]
    assert engine.fault("disk", "nearly full", "warning") == []
    engine.acknowledge("disk")
    assert states(engine.fault("disk", "full", "high")) == ["active"]
    assert engine.state == "fault"
    assert states(engine.fault("disk", None)) == ["recovered"]


def test_a_shelved_alarm_is_quiet_until_its_time_is_up():
    bench = Bench({})
    bench.hold(ammonia(30))
    bench.ack()
    assert states(bench.engine.shelve("ammonia-20", 600)) == ["shelved"]
    assert bench.hold(CLEAN_AIR, 20) + bench.hold(ammonia(30)) + bench.ack() + bench.wait(599) == []
    assert bench.engine.state == "alarm"
    bench.restart({})
    assert bench.wait(1) == ["active"]


def test_an_alarm_that_recovered_on_the_shelf_still_needs_acknowledging():
    bench = Bench({})
    bench.hold(ammonia(30))
    bench.engine.shelve("ammonia", 600)
    bench.hold(CLEAN_AIR, 20)
    assert states(bench.engine.shelve("ammonia", 0)) == ["recovered"]


@pytest.mark.parametrize("seconds", [-1, 1e6, float("nan"), float("inf")])
def test_a_shelf_always_expires(seconds):
    bench = Bench({})
    bench.hold(ammonia(30))
    with pytest.raises(InputError, match="up to 24 hours"):
        bench.engine.shelve("ammonia-20", seconds)


def test_a_wrong_name_is_answered_with_the_right_ones():
    bench = Bench({})
    bench.hold(ammonia(30))
    with pytest.raises(InputError, match="ammonia-20"):
        bench.ack("amonia")


@pytest.mark.parametrize(("reason", "allowed"), [("no worker", 60), ("warm-up", 1800)])
def test_an_instrument_that_cannot_see_says_so(reason, allowed):
    bench = Bench()
    bench.hold(invalid(reason))
    assert bench.wait(allowed - 1) == []
    assert bench.engine.state == "no-reading"
    [(topic, fields)] = bench.engine.advance(2)
    assert (topic, fields["id"], fields["reason"]) == ("alert.fault", "blind", reason)
    assert bench.hold(CLEAN_AIR) == ["recovered"]


def test_an_alarm_outlives_its_limit_and_its_analyte():
    bench = Bench({})
    bench.hold(ammonia(30))
    bench.ack()
    bench.restart(analytes=ANALYTES[1:])
    assert bench.hold(gas("ethanol", 5), 100) == []
    assert bench.hold(CLEAN_AIR, 20) == ["cleared"]
    assert bench.hold(ammonia(30)) == []


def test_a_changed_limit_keeps_the_mean_so_far():
    bench = Bench({"above": 50, "window": 600})
    bench.hold(ammonia(30), 600)
    bench.restart({"window": 600})
    assert bench.hold(CLEAN_AIR) == ["active"]


def test_a_damaged_state_is_refused():
    with pytest.raises(ValueError, match="alarms"):
        AlarmEngine([], ANALYTES, {"board": {"alarms": 3}})
