"""One continuous, hardware-timed task for the inputs, and one for the valves."""

import time
from contextlib import suppress
from itertools import groupby
from typing import Any, get_args

import numpy as np

from enose_drivers.block import Block, Floats, Stage
from enose_drivers.contract import DeviceError, DeviceInfo, Driver
from enose_drivers.nidaq.settings import NidaqSettings, Terminals
from enose_drivers.valves import Valves

BLOCK_SECONDS = 0.1
BUFFER_SECONDS = 10.0
_MOST_VALUES = 400_000  # in one read: a gRPC message holds 4 MiB
_CLIPPED = 0.9995  # of the range


class NidaqDriver(Driver[NidaqSettings]):
    Settings = NidaqSettings

    def __init__(self, settings: NidaqSettings) -> None:
        super().__init__(settings)
        self._runtime: Any = None
        self._outputs: Any = None
        cycle = dict(settings.cycle or ())
        self._valves = Valves([(Stage[name.upper()], seconds) for name, seconds in cycle.items()])

    def open(self) -> DeviceInfo:
        # Late, so that a config can be read, and the extra named, on a host without nidaqmx.
        from enose_drivers.nidaq.runtime import Runtime

        self._runtime = Runtime(self.settings.server, self.settings.timeout + 1)
        self._taken = 0
        self._switches: list[tuple[int, Stage]] = []  # from which sample on
        with self._runtime.explained():
            if self.settings.valves:  # first, so that they are safe even if the inputs are refused
                self._set_up_valves(self.settings.valves)
            info = self._set_up_inputs()
            if self.settings.valves:
                self._switches.append((0, self._valves.stage_at(0)))
                self._open_valves(self._valves.stage_at(0))
            self._inputs.start()
        return info

    def read(self) -> Block | None:
        with self._runtime.explained():
            waiting = self._inputs.in_stream.avail_samp_per_chan
            if not waiting and self._rate < 0.5 / BLOCK_SECONDS:
                time.sleep(BLOCK_SECONDS)
                return None
            count = max(waiting, round(self._rate * BLOCK_SECONDS), 1)
            volts = np.empty((self._width, min(count, _MOST_VALUES // self._width)))
            self._reader.read_many_sample(volts, volts.shape[1], self.settings.timeout)
            numbers = self._taken + np.arange(volts.shape[1])
            self._taken += len(numbers)
            stages = None
            if self.settings.valves:
                stages = self._stages_of(numbers)
                self._switch(self._valves.stage_at(self._taken / self._rate))
        return Block(numbers / self._rate, self._values(volts.T), stages)

    def set_stage(self, stage: Stage) -> bool:
        if not self.settings.valves:
            return False
        self._valves.held = stage
        with self._runtime.explained():
            self._switch(stage)
        return True

    def close(self) -> None:
        """Leave both valves shut, as a card's lines keep their state when their task has gone."""
        if self._outputs is not None:
            with suppress(DeviceError), self._runtime.explained():
                self._open_valves(Stage.REFERENCE)
            self._outputs = None
        if self._runtime is not None:
            self._runtime.close()

    def _set_up_inputs(self) -> DeviceInfo:
        from nidaqmx.constants import AcquisitionType, TaskMode, TerminalConfiguration
        from nidaqmx.stream_readers import AnalogMultiChannelReader
        from nidaqmx.utils import unflatten_channel_string

        settings = self.settings
        self._inputs = task = self._runtime.task(settings.inputs)
        for terminals, inputs in groupby(
            unflatten_channel_string(settings.inputs), self._terminals
        ):
            task.ai_channels.add_ai_voltage_chan(
                ",".join(inputs),
                terminal_config=TerminalConfiguration[terminals],
                min_val=-settings.range_volts,
                max_val=settings.range_volts,
            )
        task.timing.cfg_samp_clk_timing(
            settings.rate,
            sample_mode=AcquisitionType.CONTINUOUS,
            samps_per_chan=max(1000, round(settings.rate * BUFFER_SECONDS)),
        )
        task.control(TaskMode.TASK_COMMIT)  # a card that is in use fails here, before a valve opens
        self._rate = task.timing.samp_clk_rate  # the nearest that the device's clock can do
        self._reader = AnalogMultiChannelReader(task.in_stream)
        self._reader.verify_array_shape = False  # it would cost a call for each read
        device = task.devices[0]
        channels = self._names(
            [name.removeprefix(f"{device.name}/") for name in task.channel_names]
        )
        self._width = len(channels)
        self._allow_for_load(card := device.product_type)
        identity = f"NI {card} {device.serial_num:08X}"
        return DeviceInfo(identity, channels, "ohm" if settings.divider else "V", self._rate)

    def _terminals(self, channel: str) -> str:
        if self.settings.terminals:
            return self.settings.terminals
        offered = self._runtime.terminals_of(channel)
        return next((each for each in get_args(Terminals) if each in offered), "DEFAULT")

    def _allow_for_load(self, card: str) -> None:
        divider = self.settings.divider
        self._load = load = divider.load_on(card) if divider else None
        self.cautions = []
        if divider and load and not divider.input_ohms:
            self.cautions.append(
                f"each input of a {card} loads its divider with {load.ohms / 1000:g} kohm to "
                f"{load.volts:g} V. The values allow for that, but a film near or above that "
                "resistance is read coarsely. Put a buffer in front of each input, "
                "and then set `buffered = true` under [device.divider]"
            )

    def _names(self, inputs: list[str]) -> tuple[str, ...]:
        divider = self.settings.divider
        lists = {"channels": self.settings.channels, "series_ohms": divider and divider.series_ohms}
        for key, entries in lists.items():
            if isinstance(entries, tuple) and entries and len(entries) != len(inputs):
                raise DeviceError(f"{len(inputs)} inputs, but `{key}` lists {len(entries)}")
        return self.settings.channels or tuple(inputs)

    def _set_up_valves(self, lines: str) -> None:
        from nidaqmx.constants import LineGrouping

        self._outputs = self._runtime.task(lines)
        self._outputs.do_channels.add_do_chan(lines, line_grouping=LineGrouping.CHAN_PER_LINE)
        self._open_valves(Stage.REFERENCE)

    def _open_valves(self, stage: Stage) -> None:
        self._outputs.write([stage == Stage.SAMPLE, stage == Stage.PURGE])

    def _switch(self, stage: Stage) -> None:
        if stage != self._switches[-1][1]:
            self._open_valves(stage)
            # Samples that wait in the buffer were taken before the switch.
            waiting = self._inputs.in_stream.avail_samp_per_chan
            self._switches.append((self._taken + waiting, stage))

    def _stages_of(self, numbers: np.ndarray) -> np.ndarray:
        firsts, stages = np.array(self._switches).T
        current = np.searchsorted(firsts, numbers, side="right") - 1
        del self._switches[: current[-1]]
        return stages[current].astype(np.uint8)

    def _values(self, volts: Floats) -> Floats:
        values = self.settings.divider.ohms(volts, self._load) if self.settings.divider else volts
        limit = _CLIPPED * self.settings.range_volts
        if volts.max() >= limit or volts.min() <= -limit:
            values = np.where(np.abs(volts) >= limit, np.copysign(np.inf, volts), values)
        return values
