from enose_daemon.alarms.alarm import Alarm
from enose_daemon.alarms.board import Board


def test_each_activation_has_its_own_peak():
    board, recoveries = Board(), []
    for amounts in [(30, 588, 40), (25, 31), (22,)]:
        for amount in amounts:
            board.raise_(Alarm(id="co-20", kind="gas", severity="high", text="", peak=amount))
        board.recover("co-20")
        recoveries += [(alarm.activations, alarm.peak) for alarm in board.take_changes()]
        board.announced.clear()
    assert recoveries == [(1, 588), (2, 31), (3, 22)]


def test_a_renewed_alarm_is_announced_as_active_from_any_state():
    for quieten in (lambda: None, lambda: board.acknowledge(None), lambda: board.shelve("x", 60)):
        (board := Board()).raise_(Alarm(id="x", kind="unknown", severity="high", text=""))
        quieten()
        board.take_changes()
        board.renew("x")
        assert [alarm.state for alarm in board.take_changes()] == ["active"]
