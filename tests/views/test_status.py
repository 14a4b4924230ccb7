import pytest

from enose_daemon.views.status import exit_code, status_text

STATUS = {
    "instrument": "cabin",
    "time": 1e6,
    "seq": 7,
    "state": "no-reading",
    "reading": {"status": "invalid", "reason": "warm-up"},
    "alarms": [],
    "limits": [{"analyte": "ammonia", "above": 20.0, "window": 900.0}],
    "device": None,
    "channels": ["s1", "s2"],
    "masked": {"s2": "stuck"},
    "baseline": "verified",
    "calibrated_at": 1e6 - 9 * 86400,
    "last_bump": {"ok": False, "time": 1e6 - 600},
    "workers": 1,
    "unknowns": [{"name": "unknown A", "times_seen": 5, "nearest": None}],
}


@pytest.mark.parametrize(
    "expected",
    [
        "no reading: warm-up",
        "ammonia 20 (15min mean)",
        "1 of 2 in use",
        "s2: stuck",
        "calibrated  9 d ago",
        "failed 10 min ago",
        "(unknown A, seen 5 times)",
        'enose name CONFIG "unknown A" NAME',
    ],
)
def test_status_tells(expected):
    assert expected in status_text(STATUS)


@pytest.mark.parametrize(
    ("state", "alarms", "code"),
    [
        ("watching", 0, 0),
        ("watching", 1, 1),
        ("no-reading", 0, 1),
        ("fault", 1, 2),
        ("alarm", 1, 2),
    ],
)
def test_only_a_valid_reading_with_no_alarm_is_healthy(state, alarms, code):
    assert exit_code({"state": state, "alarms": [{}] * alarms}) == code
