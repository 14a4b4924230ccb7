import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.service.storage.summary import Period
from enose_daemon.views.trends import Trends


def ammonia(number, start, end, least, most, unit="ppm"):
    return Period(number, start, end, "identified", None, True, {"ammonia": [least, most, unit]})


def test_a_step_keeps_a_peak_and_an_outage_and_never_makes_up_a_zero():
    trends = Trends(
        [
            Period(1, 10, 21, "none", complete=True),
            ammonia(2, 21, 22, 5, 90),
            Period(3, 22, 40, "invalid", "no device"),
            Period(4, 40, 50, "unknown"),
            ammonia(5, 50, 60, 7, 8, "mg/m3"),
            ammonia(6, 60, 61, 1, 1),
        ]
    )
    assert Trends().of("ammonia", "ppm", 0, 80, 8).unread.all()
    trends.extend([ammonia(6, 60, 70, 1, 4)])
    trend = trends.of("ammonia", "ppm", 0, 80, 8)
    np.testing.assert_equal(trend.most, [np.nan, 0, 90, np.nan, np.nan, np.nan, 4, np.nan])
    assert trend.unread.tolist() == [True, False, True, True, True, True, False, True]


@given(st.lists(st.tuples(st.integers(1, 500), st.integers(0, 99)), min_size=1), st.integers(1, 50))
def test_each_step_holds_the_most_of_the_periods_that_touch_it(stretches, steps):
    ends = np.cumsum([seconds for seconds, _ in stretches])
    periods = [
        ammonia(number, end - seconds, end, amount, amount)
        for number, (end, (seconds, amount)) in enumerate(zip(ends, stretches, strict=True))
    ]
    each_second = np.full(64 * steps, np.nan)
    for period in periods:
        each_second[period.start : period.end] = period.amounts["ammonia"][1]
    expected = np.fmax.reduce(each_second.reshape(steps, 64), axis=1)
    np.testing.assert_equal(
        Trends(periods).of("ammonia", "ppm", 0, 64 * steps, steps).most, expected
    )
