import pytest

from enose_daemon.service import notifiers
from enose_daemon.service.notifiers import Notifiers
from enose_daemon.types.errors import InputError


def test_a_permanent_notifier_is_missed_until_that_is_acknowledged(monkeypatch):
    Notifiers(kept := {}).hear("pager", None, 0, permanent=True)
    restarted = Notifiers(kept)
    restarted.hear("trial", "the command exited with 1", 2, permanent=False)
    assert restarted.trouble() == "the notifier trial is failing: the command exited with 1"
    monkeypatch.setattr(notifiers, "MISSED_AFTER", -1)
    assert restarted.trouble() == "the notifier pager is failing: it has stopped"
    restarted.forget_stopped()
    assert (restarted.trouble(), kept) == (None, {})


def test_their_number_is_bounded():
    known = Notifiers({})
    for number in range(notifiers.MOST_NOTIFIERS):
        known.hear(str(number), None, 0, permanent=True)
    with pytest.raises(InputError, match="at most 32"):
        known.hear("one more", None, 0, permanent=True)
