"""Whether a config, its model and its device will work together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from enose_daemon.files.blocks import join_blocks
from enose_daemon.service.config import load_config
from enose_daemon.service.device import make_driver
from enose_daemon.service.setup import load_setup
from enose_daemon.service.state import read_state
from enose_daemon.service.storage.locks import may_be_held
from enose_daemon.stream.noise import white_noise_of
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block
from enose_drivers.contract import DeviceInfo
from enose_drivers.survey import Survey, survey

RACING = 300  # times the host's clock: milliseconds that are taken for seconds give 1000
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


@dataclass
class Checkup:
    """With no `problems`, the daemon can run. `warnings` deserve a look."""

    analytes: list[str] = field(default_factory=list)
    device: str | None = None
    unit: str | None = None
    rate: float | None = None
    samples: int = 0
    channels: list[Channel] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def check_up(path: Path, seconds: float, progress: Progress) -> Checkup:
    """A bad config raises InputError. A bad model still lets the device be tried."""
    config = load_config(path)
    driver = make_driver(config, path)
    found, model = Checkup(), None
    try:
        model = load_setup(path).model
        found.analytes = [analyte.name for analyte in model.analytes]
    except InputError as error:
        found.problems.append(str(error))
    if model and not config.alarm:
        found.warnings.append("no gas has a limit, so none raises an alarm. Add an [[alarm]]")
    if may_be_held(config.state_dir / "lock"):
        found.warnings.append("the daemon is running, so its device was left alone")
        return found
    found.problems += _newer_formats(config.state_dir)
    try:
        heard = survey(driver, seconds, progress)
    except InputError as error:
        heard = Survey(failure=str(error))
    found.warnings += [*heard.cautions, *map(str, heard.notices)]
    if heard.failure:
        found.problems.append(f"{path}: [device]: {heard.failure}")
    if heard.info:
        block = join_blocks(heard.blocks)
        _judge_device(found, heard.info, block, model)
        span = block.times[-1] - heard.blocks[0].times[-1]
        if driver.live and span > RACING * max(heard.seconds, 0.1):
            found.warnings.append(
                f"the device's clock ran {span:.0f} s in {heard.seconds:.1f} s. "
                'If a board prints milliseconds, set time_unit = "ms"'
            )
    return found


def _judge_device(found: Checkup, info: DeviceInfo, block: Block, model: Model | None) -> None:
    found.device, found.unit, found.samples = info.identity, info.unit, len(block)
    found.rate = info.rate or rate_of(block)
    try:
        columns = model.columns_in(info.channels, info.unit, info.identity) if model else []
    except InputError as error:
        found.problems.append(str(error))
        model, columns = None, []
    found.channels = judge_channels(info.channels, block, model, columns)
    used = [found.channels[column] for column in columns] or found.channels
    if bad := [channel.name for channel in used if channel.trouble]:
        useless = sum(channel.value is None for channel in used) > len(used) / 2
        (found.problems if useless else found.warnings).append(
            f"{len(bad)} of {len(used)} channels look wrong, {bad[0]} among them. "
            "Check their wiring, and that the air is clean and the array warm"
        )
    if model and model.device and model.device != info.identity:
        found.warnings.append(
            f"the model was calibrated on {model.device}. "
            "A few exposures of this unit adapt it: see `enose calibrate --help`"
        )
    sniffs = model.stream if model and model.stream and model.stream.kind == "sniff" else None
    if sniffs and sniffs.staged and block.stages is None:
        found.problems.append(
            "the model reads sniffs in stages, and the device reports none. "
            "Give it valves and a cycle, or a `stage` column"
        )


def _newer_formats(state_dir: Path) -> list[str]:
    try:
        read_state(state_dir)
    except InputError as error:
        # An error with a cause is a missing or damaged journal, which a start gets past.
        return [] if error.__cause__ else [str(error)]
    return []
