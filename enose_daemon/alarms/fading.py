"""Sensors let go of a gas at different speeds, so its tail can briefly look like another gas."""

from pydantic import BaseModel

from enose_daemon.alarms.evidence import is_off_scale
from enose_daemon.types.result import Result

GRACE = 30.0  # seconds of `unknown` in all, between one clean air and the next
_FALLEN_TO = 0.8  # of an analyte's peak


class Fading(BaseModel):
    peaks: dict[str, float] = {}
    fallen: bool = False
    excusing: bool = False
    excused: float = 0.0

    def excuses(self, result: Result, held: float) -> bool:
        """Give it every reading. Whether this one is an `unknown` that may be such a tail."""
        self.excused += held if self.excusing else 0.0
        if result.status == "none":
            self.peaks, self.fallen, self.excused = {}, False, 0.0
        elif result.analytes:
            now = {found.name: found.concentration or 0.0 for found in result.analytes}
            self.fallen |= any(now[name] < _FALLEN_TO * self.peaks.get(name, 0.0) for name in now)
            self.peaks |= {name: max(now[name], self.peaks.get(name, 0.0)) for name in now}
        may_be_tail = result.status == "unknown" and self.fallen and not is_off_scale(result)
        self.excusing = may_be_tail and self.excused < GRACE
        return self.excusing
