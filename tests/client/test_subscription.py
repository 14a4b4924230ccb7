import time

import pytest

from enose_daemon.client import NoAnswerError, Subscription, request
from enose_daemon.types.errors import InputError
from tests.client.puppet import Puppet

LONG = 60


@pytest.fixture
def daemon():
    with Puppet() as puppet:
        yield puppet


def take(subscription, count):
    """The next journaled messages by their numbers, and the client's notices by their topics."""
    taken, deadline = [], time.monotonic() + LONG
    while len(taken) < count:
        assert time.monotonic() < deadline, taken
        message = subscription.receive(1)
        if message and message["topic"] not in ("heartbeat", "reading"):
            taken.append(message.get("seq", message["topic"]))
    return taken


def next_of(subscription, topic):
    return next(message for message in subscription if message["topic"] == topic)


def record(daemon, count, **how):
    for _ in range(count):
        daemon.record(**how)


@pytest.mark.parametrize("endpoint", ["publish", "control"])
def test_a_late_subscriber_catches_up_through_either_endpoint(daemon, endpoint):
    record(daemon, 120)
    with Subscription(getattr(daemon.address, endpoint), since=3, patience=LONG) as messages:
        assert take(messages, 117) == list(range(4, 121))
        record(daemon, 2)
        assert take(messages, 2) == [121, 122]
        assert messages.address == daemon.address


def test_with_no_number_it_starts_when_it_was_opened(daemon):
    record(daemon, 5)
    with Subscription(daemon.address, patience=LONG) as messages:
        record(daemon, 2, lost=True)
        assert take(messages, 2) == [6, 7]


def test_lost_messages_come_in_their_places(daemon):
    with Subscription(daemon.address, since=0, patience=LONG) as messages:
        next_of(messages, "heartbeat")
        for lost in (False, True, True, False, False, True):
            daemon.record(lost=lost)
        assert take(messages, 6) == [1, 2, 3, 4, 5, 6]


def test_a_slow_reader_gets_each_message_once(daemon):
    with Subscription(daemon.address, since=0, patience=LONG) as messages:
        next_of(messages, "heartbeat")
        record(daemon, 4000, text="far more than the sockets hold " * 150)
        assert take(messages, 4000) == list(range(1, 4001))
        daemon.record()
        assert take(messages, 1) == [4001]


def test_a_restart_of_the_daemon_is_a_silence_and_loses_nothing(daemon):
    with Subscription(daemon.address, since=0, patience=2) as messages:
        next_of(messages, "heartbeat")
        daemon.stop()
        record(daemon, 2)
        assert take(messages, 1) == ["silence"]
        assert messages.receive(0.3) is None
        daemon.start()
        assert take(messages, 3) == ["contact", 1, 2]


def test_a_journal_out_of_reach_is_a_silence_though_heartbeats_come(daemon):
    daemon.answering = False
    record(daemon, 1)
    with Subscription(daemon.address, since=0, patience=2) as messages:
        assert take(messages, 1) == ["silence"]
        daemon.answering = True
        assert take(messages, 2) == ["contact", 1]


def test_messages_past_the_quota_are_a_gap(daemon):
    record(daemon, 10)
    daemon.oldest = 9
    with Subscription(daemon.address, since=2, patience=LONG) as messages:
        gap = next_of(messages, "gap")
        assert (gap["first"], gap["last"], gap["instrument"]) == (3, 8, "cabin")
        assert take(messages, 2) == [9, 10]


def test_a_new_journal_is_followed_from_its_start(daemon):
    record(daemon, 3)
    with Subscription(daemon.address, since=2, journal="older", patience=LONG) as messages:
        assert take(messages, 4) == ["gap", 1, 2, 3]


def test_a_number_beyond_the_journal_does_not_hide_what_comes(daemon):
    record(daemon, 3)
    with Subscription(daemon.address, since=500, patience=LONG) as messages:
        assert take(messages, 1) == ["gap"]
        daemon.record()
        assert take(messages, 1) == [4]


def test_what_could_not_be_journaled_is_delivered(daemon):
    with Subscription(daemon.address, since=0, patience=LONG) as messages:
        next_of(messages, "heartbeat")
        daemon.publish("alert.fault", seq=None)
        assert take(messages, 1) == [None]


def test_a_newer_daemon_is_refused_by_its_version(daemon):
    with Subscription(daemon.address, patience=LONG) as messages:
        next_of(messages, "heartbeat")
        daemon.publish("reading", v=2)
        with pytest.raises(InputError, match="version 2"):
            take(messages, 1)


def test_a_request_says_why_it_failed(daemon, tmp_path):
    with pytest.raises(InputError, match="no alarm 'smoke'"):
        request(daemon.address, "ack", LONG, id="smoke")
    (key := tmp_path / "wrong.key").write_text('public = "short"')
    with pytest.raises(InputError, match=r"wrong\.key: not a client's key"):
        Subscription(daemon.address.control, key=key)
    daemon.answering = False
    with pytest.raises(NoAnswerError, match=daemon.address.control):
        request(daemon.address, "status", 0.1)
