"""Every alarm that is not cleared, and what operators and causes do to them."""

from pydantic import BaseModel

from enose_daemon.alarms.alarm import Alarm
from enose_daemon.types.errors import InputError

LONGEST_SHELF = 24 * 3600.0


class Board(BaseModel):
    alarms: dict[str, Alarm] = {}
    announced: dict[str, str] = {}  # each alarm's state and severity, as last published

    def is_present(self, alarm_id: str) -> bool:
        return alarm_id in self.alarms and self.alarms[alarm_id].present

    def raise_(self, new: Alarm) -> None:
        """The cause is there: for the first time, again, or still."""
        old = self.alarms.get(new.id)
        self.alarms[new.id] = new
        if old is not None:
            new.activations = old.activations + (not old.present)
        if old is not None and old.present and old.peak is not None:
            new.peak = max(old.peak, new.peak or 0.0)
        if old is not None and new.rank <= old.rank:
            new.shelved_for = old.shelved_for
            if old.present:
                new.age, new.acknowledged = old.age, old.acknowledged
                return
        if new.analyte is not None and new.shelved_for is None:
            for other in self.alarms.values():
                if other.analyte == new.analyte and other.present and other.rank < new.rank:
                    other.acknowledged = False

    def renew(self, alarm_id: str) -> None:
        """The cause has grown worse: the alarm leaves the shelf, and is announced as active."""
        if self.is_present(alarm_id):
            self.alarms[alarm_id].unshelve()
            self.announced.pop(alarm_id, None)

    def recover(self, alarm_id: str) -> None:
        if alarm := self.alarms.get(alarm_id):
            alarm.present, alarm.value = False, None

    def acknowledge(self, name: str | None) -> None:
        for alarm in self._named(name):
            alarm.acknowledged = alarm.acknowledged or alarm.state != "shelved"

    def shelve(self, name: str, seconds: float) -> None:
        if not 0 <= seconds <= LONGEST_SHELF:
            raise InputError(f"an alarm can be shelved for up to {LONGEST_SHELF / 3600:g} hours")
        for alarm in self._named(name):
            if seconds:
                alarm.shelved_for = seconds
                self.announced.pop(alarm.id, None)  # a new term is news, even in the same state
            elif alarm.state == "shelved":
                alarm.unshelve()

    def advance(self, seconds: float) -> None:
        for alarm in self.alarms.values():
            alarm.age += seconds
            if alarm.shelved_for is not None:
                alarm.shelved_for -= seconds
                if alarm.shelved_for <= 0:
                    alarm.unshelve()

    def take_changes(self) -> list[Alarm]:
        """The alarms that changed since the last call. Those that cleared leave the board."""
        now = {alarm.id: f"{alarm.state} {alarm.severity}" for alarm in self.alarms.values()}
        changed = [self.alarms[key] for key in now if now[key] != self.announced.get(key)]
        for alarm in changed:
            if alarm.state == "cleared":
                del self.alarms[alarm.id], now[alarm.id]
        self.announced = now
        return changed

    def _named(self, name: str | None) -> list[Alarm]:
        """The alarm with this id, or those of this analyte, or with no name all."""
        if name in self.alarms:
            return [self.alarms[name]]
        named = [alarm for alarm in self.alarms.values() if name in (None, alarm.analyte)]
        if name is not None and not named:
            standing = f"These stand: {', '.join(self.alarms)}" if self.alarms else "None stands"
            raise InputError(f"there is no alarm {name!r:.80}. {standing}")
        return named
