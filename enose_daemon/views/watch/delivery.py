"""The queue of messages that the site's command has not yet accepted."""

from collections.abc import Callable
from dataclasses import dataclass

from enose_daemon.messages import Message
from enose_daemon.service.logs import log
from enose_daemon.service.wording import describe

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 30.0
FAILING_AFTER = 3  # failures of one message
REFUSED_PAUSE = 60.0
REFUSED_KEPT_SECONDS = 24 * 3600.0
MOST_REFUSED = 100

Send = Callable[[Message], str | None]  # gives the cause if it fails


@dataclass(eq=False)
class Delivery:
    message: Message
    failures: int = 0
    failure: str | None = None
    refused_at: float | None = None  # when it failed although a later message went through


class DeliveryQueue:
    """Messages go in order, and each is tried until it is accepted.

    A command that is down looks like one that refuses the first message. So while the first keeps
    failing, later ones are tried too. If one of them goes through and the first then fails again,
    it is refused: it is retried apart, and holds nothing back. If the first goes through after all,
    the later one is sent again in its turn, so that the newest message still comes last.
    """

    def __init__(self, send: Send, deliveries: list[Delivery]) -> None:
        self._send, self._deliveries = send, deliveries
        self._sent_early: Delivery | None = None
        self._probes = 0
        self._retry_at = self._retry_refused_at = 0.0

    def __len__(self) -> int:
        return len(self._deliveries)

    @property
    def failure(self) -> str | None:
        """Why the command fails, once that is more than a slip."""
        failing = [each for each in self._deliveries if each.failures >= FAILING_AFTER]
        return failing[-1].failure if failing else None

    def add(self, message: Message) -> None:
        """A reminder is dropped while an earlier word of the same thing still waits its turn."""
        waiting = (_subject(each.message) for each in self._in_turn())
        if not (message.get("reminder") and _subject(message) in waiting):
            self._deliveries.append(Delivery(message))

    def attempt(self, clock: Callable[[], float]) -> bool:
        """Run the command for what is due. Returns whether anything was."""
        in_turn = self._in_turn()
        # A new message does not wait out the pause of one that may be refused.
        is_stuck = in_turn and in_turn[0].failures >= FAILING_AFTER
        has_untried = is_stuck and any(not each.failures for each in in_turn)
        if in_turn and (has_untried or _has_come(self._retry_at, clock())):
            self._attempt_in_turn(in_turn, clock)
        elif len(in_turn) < len(self) and _has_come(self._retry_refused_at, clock()):
            self._attempt_refused(clock)
        else:
            return False
        return True

    def _in_turn(self) -> list[Delivery]:
        return [each for each in self._deliveries if each.refused_at is None]

    def _attempt_in_turn(self, in_turn: list[Delivery], clock: Callable[[], float]) -> None:
        first, *later = in_turn
        self._retry_at = 0.0
        if first is self._sent_early or self._try(first):
            self._deliveries.remove(first)
            self._sent_early = None
            self._drop_outdated_by(first.message)
        elif self._sent_early:
            first.refused_at = clock()
            self._retry_refused_at = clock() + REFUSED_PAUSE
            log.error("--exec: the command takes others, but refuses: %s", describe(first.message))
        elif later and first.failures >= FAILING_AFTER and self._try(probe := self._probe(later)):
            self._sent_early = probe
        else:
            pause = FIRST_PAUSE * 2 ** min(first.failures - 1, 10)
            self._retry_at = clock() + min(pause, LONGEST_PAUSE)

    def _drop_outdated_by(self, delivered: Message) -> None:
        """A refused recovery that went through at last would contradict an alarm that is back."""
        if delivered.get("state") == "active":
            self._deliveries[:] = [
                each
                for each in self._deliveries
                if each.refused_at is None or _subject(each.message) != _subject(delivered)
            ]

    def _probe(self, later: list[Delivery]) -> Delivery:
        """The oldest that has never been tried, or else each in rotation."""
        self._probes += 1
        return next((x for x in later if not x.failures), later[self._probes % len(later)])

    def _attempt_refused(self, clock: Callable[[], float]) -> None:
        refused = [each for each in self._deliveries if each.refused_at is not None]
        if self._try(delivery := min(refused, key=lambda each: each.failures)):
            self._deliveries.remove(delivery)
        else:
            self._retry_refused_at = clock() + REFUSED_PAUSE
            oldest = refused[0]
            expired = clock() - (oldest.refused_at or 0.0) > REFUSED_KEPT_SECONDS
            for each in refused[: max(expired, len(refused) - MOST_REFUSED)]:
                log.error("--exec: nobody was told: %s", describe(each.message))
                self._deliveries.remove(each)

    def _try(self, delivery: Delivery) -> bool:
        failure = self._send(delivery.message)
        if failure:
            delivery.failures, delivery.failure = delivery.failures + 1, failure
        return failure is None


def _subject(message: Message) -> tuple[str, str | None]:
    return message["topic"], message.get("id")


def _has_come(moment: float, now: float) -> bool:
    """A moment further off than any pause means that the clock was set back."""
    return not 0 < moment - now <= REFUSED_PAUSE
