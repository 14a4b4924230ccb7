"""Each channel's value and noise over a few samples, beside what calibration saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.stream.noise import white_noise_of
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block

FEWEST_TO_JUDGE = 8  # samples
NOISY = 5.0  # times the noise at calibration


@dataclass
class Channel:
    """`noise` is the standard deviation of one sample, in the unit of `value`."""

    name: str
    value: float | None
    noise: float | None
    trouble: str | None = None
    in_model: bool = False
    noise_ratio: float | None = None  # to the noise at calibration


def rate_of(block: Block) -> float | None:
    span = float(np.ptp(block.times))
    return (len(block) - 1) / span if span else None


def judge_channels(
    names: Sequence[str], block: Block, model: Model | None, columns: Sequence[int]
) -> list[Channel]:
    """`columns` are the places of the model's channels among `names`."""
    channels = [_measure(name, values) for name, values in zip(names, block.values.T, strict=True)]
    settings = model.stream if model else None
    rate = rate_of(block)
    for place, column in enumerate(columns):
        channels[column].in_model = True
        if isinstance(settings, StreamSettings) and settings.measured and rate:
            _compare(channels[column], block.values[:, column], settings, place, rate)
    return channels


def _measure(name: str, values: Floats) -> Channel:
    good = values[np.isfinite(values)]
    if len(good) <= len(values) / 2:
        return Channel(name, None, None, "off scale" if np.isinf(values).any() else "no value")
    noise = None
    if len(good) > 2:
        # A coarse converter may repeat itself more often than not, which a median cannot see.
        noise = float(white_noise_of(good[:, None])[0] or good.std())
    return Channel(name, float(np.median(good)), noise)


def _compare(
    channel: Channel, values: Floats, settings: StreamSettings, place: int, rate: float
) -> None:
    if channel.value is None or channel.noise is None or len(values) < FEWEST_TO_JUDGE:
        return
    scale = abs(channel.value) if settings.response == "dR/R0" else 1.0
    if not scale or (
        settings.noise_exceeds_lsb[place] and np.ptp(values[np.isfinite(values)]) == 0
    ):
        channel.trouble = "stuck"
        return
    noise_of_a_bin = channel.noise / np.sqrt(max(settings.step * rate, 1))
    channel.noise_ratio = float(noise_of_a_bin / scale / settings.noise[place])
    if channel.noise_ratio > NOISY:
        channel.trouble = "noisy"
