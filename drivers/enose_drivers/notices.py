"""What a connection reports beside samples. `str` of each is a line for the log."""

from dataclasses import dataclass

from enose_drivers.contract import DeviceInfo


@dataclass(frozen=True)
class Connected:
    """Samples flow, for the first time or again."""

    info: DeviceInfo

    def __str__(self) -> str:
        return f"connected to {self.info.identity}, {len(self.info.channels)} channels"


@dataclass(frozen=True)
class Lost:
    """No samples will come until the next `Connected`. The reason includes the remedy."""

    reason: str

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class Gap:
    """`samples` are missing between the samples at `start` and `end`; None if no rate is known."""

    start: float
    end: float
    samples: int | None
    clock_restarted: bool = False

    def __str__(self) -> str:
        count = "" if self.samples is None else f"{self.samples} "
        cause = "; the device's clock restarted" if self.clock_restarted else ""
        return f"{count}samples lost between {self.start:.1f} s and {self.end:.1f} s{cause}"


@dataclass(frozen=True)
class BadFrames:
    """Damaged frames that were dropped since the last such notice, and how the latest began."""

    count: int
    example: bytes

    def __str__(self) -> str:
        return f"dropped {self.count} damaged frames, such as {self.example!r}"


Notice = Connected | Lost | Gap | BadFrames
