"""Samples that come in parts: over several lines, sensor by sensor, or in a heater's steps."""

from collections.abc import Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from enose_drivers.block import Floats

Part = TypeVar("Part")


class SampleAssembler(Generic[Part]):
    """A sample ends when it has every name, or when the next one begins.

    `names` may come in any order. Theirs serves only to tell the end of a sample whose start was
    missed, which is dropped.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)
        self._open: dict[str, Part] = {}
        self._opener: str | None = None  # the name that samples begin with, once one has ended

    def add(self, parts: Mapping[str, Part]) -> list[dict[str, Part]]:
        """The samples that these parts end. A sample lacks the names that never came."""
        ended = []
        if self._opener is None and self._names[0] in parts and self._holds_a_tail():
            self._open = {}
        if self._opener in parts or not self._open.keys().isdisjoint(parts):
            ended += self.finish()
        self._open |= parts
        return ended + self.finish() if len(self._open) == len(self._names) else ended

    def finish(self) -> list[dict[str, Part]]:
        """The unfinished sample, if there is one."""
        sample, self._open = self._open, {}
        if sample and self._opener is None:
            self._opener = next(iter(sample))
        return [sample] if sample else []

    def holds(self, name: str) -> bool:
        """Whether the unfinished sample has this name."""
        return name in self._open

    def _holds_a_tail(self) -> bool:
        return self._open.keys() == set(self._names[len(self._names) - len(self._open) :])


class CycleAssembler(Generic[Part]):
    """One heater cycle of each sensor is a sample. A cycle that lacks a step is left out.

    `steps` lists the steps of each sensor's cycle. A sensor with no heater cycle has one step.
    """

    def __init__(self, steps: Mapping[str, Sequence[float]]) -> None:
        self._steps = steps
        self._open: dict[str, list[Part]] = {sensor: [] for sensor in steps}
        self._samples = SampleAssembler[list[Part]](list(steps))

    def add(self, sensor: str, step: float, part: Part) -> list[dict[str, list[Part]]]:
        """The samples that this reading ends, each with a part for every step of a sensor."""
        steps, cycle = self._steps[sensor], self._open[sensor]
        if step == steps[0]:
            cycle.clear()
        elif cycle and step == steps[len(cycle) - 1]:
            cycle.pop()  # a sketch that polls faster than the heater steps reads one twice
        if step != steps[len(cycle)]:
            cycle.clear()
            return []
        cycle.append(part)
        if len(cycle) < len(steps):
            return []
        self._open[sensor] = []
        return self._samples.add({sensor: cycle})

    def finish(self) -> list[dict[str, list[Part]]]:
        return self._samples.finish()


def cycle_mean(values: Floats) -> Floats:
    """The mean along the last axis, without the failed reads."""
    counts = np.isfinite(values).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)
