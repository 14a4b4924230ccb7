"""An event cut into phases where its gases change."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from enose_daemon.types.result import Finding, Result

# Other gases must be read for this long, and this often in a row, to begin a phase. While the air
# changes, a few readings may name the wrong ones.
SETTLE_SECONDS, SETTLE_READINGS = 10.0, 3

_EXAMPLE_SECONDS = 60.0

Gases = tuple[str, frozenset[str]]  # a status and the names that were read


def _gases_of(result: Result) -> Gases:
    return result.status, frozenset(found.name for found in result.analytes)


@dataclass
class Phase:
    start: float
    end: float
    example: Result  # a reading with the phase's gases, from after they had settled
    highest: dict[str, Finding] = field(default_factory=dict)  # of every analyte that was read
    readings: int = 0
    _amounts: dict[str, "array[float]"] = field(
        default_factory=lambda: defaultdict(lambda: array("d"))
    )

    @property
    def typical(self) -> Result:
        """The phase's gases, each at its median."""
        analytes = [
            Finding(name=found.name, concentration=median(amounts), unit=found.unit)
            if (amounts := self._amounts[found.name])
            else found
            for found in self.example.analytes
        ]
        # A look-alike of one reading says nothing of the others.
        candidates = self.example.candidates if self.example.in_doubt else None
        return self.example.model_copy(
            update={"analytes": tuple(analytes), "candidates": candidates}
        )

    def add(self, time: float, result: Result) -> None:
        self.end, self.readings = time, self.readings + 1
        if time - self.start <= _EXAMPLE_SECONDS:
            self.example = result
        for found in result.analytes:
            if found.concentration is not None:
                self._amounts[found.name].append(found.concentration)
                self._keep_highest(found)

    def absorb(self, other: "Phase") -> None:
        """Readings that did not last count toward the highest, and not toward the median."""
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        for found in other.highest.values():
            self._keep_highest(found)
        if _gases_of(other.example) == _gases_of(self.example):
            for name, amounts in other._amounts.items():
                self._amounts[name].extend(amounts)

    def _keep_highest(self, found: Finding) -> None:
        both = found, self.highest.get(found.name, found)
        self.highest[found.name] = max(both, key=lambda each: each.concentration or 0.0)


class PhaseSplitter:
    """Takes one event's readings in order."""

    def __init__(self) -> None:
        self._phases: list[Phase] = []
        self._opening: Phase | None = None  # what came before the first gases that lasted
        self._run: Phase | None = None  # the newest readings, all with the same gases

    def add(self, time: float, result: Result) -> None:
        if self._run and _gases_of(self._run.example) != _gases_of(result):
            self._close_run(time)
        self._run = self._run or Phase(time, time, result)
        self._run.add(time, result)

    def finish(self, time: float) -> list[Phase]:
        """The phases with gas in them. There is none if the event had no reading of gas."""
        self._close_run(time)
        with_gas: list[Phase] = []
        for phase in self._phases or filter(None, [self._opening]):
            if phase.example.status in ("identified", "unknown") or (
                phase.highest and not with_gas
            ):
                with_gas.append(phase)
            elif phase.highest:  # a tail in which gas was read only now and then
                with_gas[-1].absorb(phase)
        return with_gas

    def _close_run(self, time: float) -> None:
        if (run := self._run) is None:
            return
        run.end, self._run = max(run.end, time), None
        lasted = run.end - run.start >= SETTLE_SECONDS and run.readings >= SETTLE_READINGS
        last = self._phases[-1] if self._phases else None
        if last and (not lasted or _gases_of(last.example) == _gases_of(run.example)):
            last.absorb(run)
            return
        if self._opening:
            run.absorb(self._opening)
        self._opening = None if lasted else run
        self._phases += [run] * lasted
