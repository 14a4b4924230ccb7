"""What every emulated instrument offers: its address, its air, its faults and its bench files."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

from enose_sim.chamber import Chamber
from enose_sim.films import FilmArray
from enose_sim.gases import Floats, Release
from enose_sim.scenarios import bench_plan
from enose_sim.toml import toml_lines

Fault = Literal["noise", "cut", "late", "overflow", "reset", "silence", "unplug", "impostor"]
LASTING_FAULTS = ("silence", "unplug", "impostor")  # until `heal`; the others strike once
OVERFLOW_SAMPLES = 20


class Emulator(ABC):
    unit: ClassVar[str] = "ohm"
    default_channels: ClassVar[tuple[str, ...]]
    default_types: ClassVar[int | None] = None
    default_period: ClassVar[float]
    faults: ClassVar[tuple[Fault, ...]] = get_args(Fault)

    def __init__(self, chamber: Chamber) -> None:
        self.chamber = chamber
        self.array = chamber.array
        self.late_by = 1.5  # wall seconds that a late reply is held back
        self._lock = threading.RLock()
        self._active: set[Fault] = set()

    @classmethod
    def default_array(cls, gases: Any = 4, **physics: Any) -> FilmArray:
        """Films as this instrument has them. Keywords go to `FilmArray`."""
        return FilmArray(cls.default_channels, gases, types=cls.default_types, **physics)

    @property
    @abstractmethod
    def address(self) -> str: ...

    @property
    @abstractmethod
    def table(self) -> dict[str, Any]:
        """The `[device]` table of a config that reaches this emulator."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def digitise(self, ohms: Floats) -> Floats:
        """What a driver would deliver for these true resistances."""

    @property
    def channels(self) -> tuple[str, ...]:
        return self.array.channels

    @property
    def toml(self) -> str:
        return "[device]\n" + toml_lines(self.table)

    @property
    def now(self) -> float:
        """Seconds since the first client began to sample: the device's clock, until a reset."""
        return self.chamber.now

    def release(self, amounts: Mapping[str, float], seconds: float, delay: float = 0.0) -> Release:
        """Put gases in the room, `delay` seconds from now. Times are the device's."""
        if unknown := set(amounts) - set(self.array.names):
            raise ValueError(f"the array knows {self.array.names}, not {sorted(unknown)}")
        with self._lock:
            start = self.now + delay
            self.chamber.releases.append(Release(start, start + seconds, amounts))
            return self.chamber.releases[-1]

    def clear_air(self) -> None:
        """End every release that is under way."""
        with self._lock:
            now, releases = self.now, self.chamber.releases
            releases[:] = [replace(r, end=now) if r.start <= now < r.end else r for r in releases]

    def inject(self, fault: Fault) -> None:
        if fault not in self.faults:
            raise ValueError(f"this emulator's faults are {', '.join(self.faults)}")
        with self._lock:
            self._active.add(fault)

    def heal(self) -> None:
        with self._lock:
            self._active.difference_update(LASTING_FAULTS)

    def write_bench(
        self, folder: Path, releases: Sequence[Release] | None = None
    ) -> tuple[Path, Path]:
        """A calibration run as this instrument would record it, and its exposure log."""
        from enose_sim.writers import write_exposure_log, write_recording  # these load Polars

        releases = releases or bench_plan(self.array.gases)
        step = max(self.chamber.period, 0.1)
        samples = self.array.recording(releases, releases[-1].end + 600, step)
        values = self.digitise(samples.values)
        samples = replace(samples, channels=self.channels, values=values, unit=self.unit)
        return (
            write_recording(folder / "bench.csv", samples, unit=True),
            write_exposure_log(folder / "exposures.csv", releases),
        )

    def _strikes(self, fault: Fault) -> bool:
        """Whether a fault that strikes once is due. It then no longer is."""
        due = fault in self._active
        self._active.discard(fault)
        return due
