from hypothesis import given
from hypothesis import strategies as st

from enose_daemon.views.watch.delivery import DeliveryQueue


class Site:
    """A queue on the test's clock, and a command that takes a second and may fail."""

    def __init__(self, fails):
        self.now, self.runs, self.told = 0.0, 0, []
        self._fails = fails
        self.queue = DeliveryQueue(self._send, [])

    def add(self, *numbers, **fields):
        for number in numbers:
            self.queue.add({"topic": "health", "text": str(number), "seq": number, **fields})

    def wait(self, seconds):
        end = self.now + seconds
        while self.now < end:
            if not self.queue.attempt(lambda: self.now):
                self.now += 1

    def _send(self, message):
        self.runs, self.now = self.runs + 1, self.now + 1
        if self._fails(self.now, message["seq"]):
            return "the command exited with 1"
        self.told.append(message["seq"])
        return None


def test_ten_minutes_of_failure_lose_nothing_and_hammer_nobody():
    site = Site(lambda now, _: now < 600)
    site.add(1, 2, 3)
    site.wait(590)
    assert site.queue.failure == "the command exited with 1"
    site.wait(50)
    assert (site.told, site.queue.failure) == ([1, 2, 3], None)
    assert site.runs < 60


def test_a_message_that_is_always_refused_holds_none_back_and_is_given_up_after_a_day(caplog):
    site = Site(lambda _, seq: seq in (1, 2))
    site.add(1, 2)
    site.wait(1000)
    site.add(3, 4)
    site.wait(6)
    assert site.told == [3, 4]
    site.wait(23 * 3600)
    assert site.queue.failure
    site.wait(2 * 3600)
    assert (len(site.queue), caplog.text.count("nobody was told")) == (0, 2)


def test_a_refused_recovery_never_follows_the_alarms_return():
    site = Site(lambda now, seq: seq == 1 and now < 30)
    site.add(1, id="ammonia-20", state="recovered")
    site.add(2, id="ammonia-20", state="active")
    site.wait(300)
    assert site.told == [2]


def test_reminders_do_not_pile_up():
    site = Site(lambda *_: True)
    site.add(1, 2, 3, id="ammonia-20", reminder=True)
    assert len(site.queue) == 1


@given(st.integers(0, 200), st.sets(st.integers(1, 8), max_size=3), st.integers(0, 40))
def test_after_any_outage_all_that_can_be_delivered_is_and_in_order(outage, refused, spacing):
    site = Site(lambda now, seq: now < outage or seq in refused)
    for number in range(1, 9):
        site.add(number)
        site.wait(spacing)
    site.wait(600)
    last_told = list(dict.fromkeys(reversed(site.told)))[::-1]
    assert last_told == [number for number in range(1, 9) if number not in refused]
    assert len(site.told) <= len(last_told) + 1 + len(refused)
