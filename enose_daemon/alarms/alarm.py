"""One alarm's life: it stays until its cause is gone and someone has acknowledged it."""

from typing import Any, Literal, get_args

from pydantic import BaseModel

from enose_daemon.alarms.limits import Severity

Kind = Literal["gas", "unknown", "fault"]
State = Literal["active", "acknowledged", "recovered", "cleared", "shelved"]


class Alarm(BaseModel):
    id: str
    kind: Kind
    severity: Severity
    text: str
    analyte: str | None = None
    # A limit's alarm has these. `value` is the concentration or mean now, if it is known.
    value: float | None = None
    peak: float | None = None
    unit: str | None = None
    above: float | None = None
    window: float | None = None
    in_doubt: bool | None = None  # true if only a candidate reaches the limit
    # An unknown gas's alarm keeps these from its last result.
    nearest: str | None = None
    source: str | None = None
    times_seen: int | None = None

    present: bool = True
    acknowledged: bool = False
    activations: int = 1  # how often the cause has come since the alarm was last cleared
    age: float = 0.0  # of this activation, as is `peak`
    shelved_for: float | None = None

    @property
    def state(self) -> State:
        if self.shelved_for is not None:
            return "shelved"
        if self.present:
            return "acknowledged" if self.acknowledged else "active"
        return "cleared" if self.acknowledged else "recovered"

    @property
    def rank(self) -> int:
        return get_args(Severity).index(self.severity)

    def unshelve(self) -> None:
        """A cause that is still there calls for attention anew."""
        self.shelved_for = None
        self.acknowledged &= not self.present

    def fields(self) -> dict[str, Any]:
        """As alerts, the heartbeat and `status` show it."""
        shown = self.model_dump(exclude={"acknowledged"}, exclude_none=True)
        return {**shown, "analyte": self.analyte, "state": self.state}
