from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from enose_daemon.alarms.engine import AlarmEngine
from enose_daemon.alarms.limits import Limit
from enose_daemon.alarms.mean import WindowMean
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.errors import InputError
from enose_daemon.types.result import CLEAN_AIR, invalid
from tests.alarms.air import ANALYTES, UNKNOWN, ammonia, gas

LIMITS = [
    Limit(analyte="ammonia", above=20, severity="warning", on_delay=5),
    Limit(analyte="ammonia", above=50, severity="critical"),
    Limit(analyte="ammonia", above=10, window=120),
    Limit(analyte="ammonia", above=30, window=120),
]
RESULTS = [CLEAN_AIR, invalid("warm-up"), invalid("no worker"), UNKNOWN, ammonia(19), ammonia(30)]
RESULTS += [ammonia(80), gas("ethanol", 500, over_range=True)]
NAMES = st.sampled_from(["ammonia", "unknown-gas", "disk"])
STEPS = st.lists(
    st.one_of(
        st.tuples(st.just("observe"), st.sampled_from([-9, 1, 7, 500]), st.sampled_from(RESULTS)),
        st.tuples(st.just("observe"), st.just(15), st.sampled_from(RESULTS)),
        st.tuples(st.just("advance"), st.sampled_from([1, 45])),
        st.tuples(st.just("fault"), st.just("disk"), st.sampled_from([None, "full"])),
        st.tuples(st.just("acknowledge"), st.none() | NAMES),
        st.tuples(st.just("shelve"), NAMES, st.sampled_from([0, 30])),
    ),
    min_size=20,
    max_size=60,
)


def play(steps, restarting=False):
    """The alerts of each step, and the alarms that stand after it."""
    engine, time = AlarmEngine(LIMITS, ANALYTES), 0
    for method, *arguments in steps:
        if method == "observe":
            arguments[0] = time = time + arguments[0]
        if restarting:
            engine = AlarmEngine(LIMITS, ANALYTES, unpack(pack(engine.save())))
        alerts = []
        with suppress(InputError):
            alerts = getattr(engine, method)(*arguments)
        yield [fields for _, fields in alerts], engine.alarms()


@settings(max_examples=50)
@given(STEPS)
def test_a_restart_at_every_cut_changes_nothing(steps):
    assert list(play(steps, restarting=True)) == list(play(steps))


@settings(max_examples=50)
@given(STEPS)
def test_the_alerts_alone_tell_a_subscriber_every_alarms_state(steps):
    known = {}
    for alerts, alarms in play(steps):
        known |= {alert["id"]: alert["state"] for alert in alerts}
        known = {key: state for key, state in known.items() if state != "cleared"}
        assert known == {alarm["id"]: alarm["state"] for alarm in alarms}


@settings(max_examples=50)
@given(STEPS)
def test_no_alarm_clears_by_itself(steps):
    unattended = [step for step in steps if step[0] != "acknowledge"]
    assert all(alert["state"] != "cleared" for alerts, _ in play(unattended) for alert in alerts)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 900)), min_size=1, max_size=30))
def test_a_window_mean_is_exact_to_a_fraction_of_one_slice(stretches):
    mean = WindowMean(window=600)
    for value, seconds in stretches:
        mean.add(value, seconds)
    exact = np.repeat(*zip(*stretches, strict=True))[-600:].mean()
    assert abs(mean.value() - exact) <= 100 / 60 / 4 + 1e-9
    assert len(mean.slices) <= 60
