"""What a driver implements. Reconnection and gap reports are not its job."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from enose_drivers.block import Block, Stage


class DeviceError(Exception):
    """The link failed, and opening it again may help. The text gives the cause and the remedy."""


class EndOfSamples(Exception):  # noqa: N818
    """A finite source, such as a replay, has delivered everything."""


@dataclass(frozen=True)
class DeviceInfo:
    """What a device says of itself. `identity` tells one unit from another."""

    identity: str
    channels: tuple[str, ...]
    unit: str | None = None
    rate: float | None = None  # samples a second


class DriverSettings(BaseModel):
    """The keys of `[device]`, other than `driver`. A `Path` is relative to the config file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    timeout: float = Field(10.0, gt=0)


SettingsT = TypeVar("SettingsT", bound=DriverSettings)


class Driver(ABC, Generic[SettingsT]):
    """One instrument's protocol. Every method raises `DeviceError` when the link fails."""

    Settings: ClassVar[type[DriverSettings]]
    # False for a file: its times are passed on as they are, and it may fall silent.
    live: ClassVar[bool] = True

    def __init__(self, settings: SettingsT) -> None:
        self.settings = settings
        self.bad_frames = 0
        self.last_bad_frame = b""
        # What `enose check` should warn of. `open` fills it, from what the device turns out to be.
        self.cautions: list[str] = []

    @property
    def can_wait(self) -> bool:
        """Whether a reader may pause without losing samples, as with a file."""
        return False

    @property
    def patience(self) -> float:
        """Seconds with no sample before the link counts as lost."""
        return self.settings.timeout

    @property
    def first_patience(self) -> float:
        """Seconds from `open` with no sample before the link counts as lost."""
        return self.patience

    @property
    def is_talking(self) -> bool:
        """Whether a device that gives no samples shows life, so that its link should stay open."""
        return False

    @abstractmethod
    def open(self) -> DeviceInfo:
        """Connect, and start sampling."""

    @abstractmethod
    def read(self) -> Block | None:
        """The samples that have arrived, or None if none did after a short wait."""

    @abstractmethod
    def close(self) -> None:
        """Release the link. Safe to call at any time, and more than once."""

    def set_stage(self, stage: Stage) -> bool:
        """Switch the valves. False if the device has none."""
        return False

    def reject(self, frame: bytes) -> None:
        """Count a frame that was damaged, or made no sense."""
        self.bad_frames += 1
        self.last_bad_frame = frame

    def remedy_for(self, frame: bytes) -> str:
        """What to try when frames like this one are all that the device sends."""
        return "Check the baud rate, and that the settings describe this device"
