"""What says when each exposure begins and ends: a plan, or a person at the keyboard."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Protocol

from enose_daemon.files.exposures import read_exposure_log
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure
from enose_drivers.text.units import CONCENTRATIONS, standard_unit

LONGEST_WAIT = 30 * 86400.0  # a later start is a date, where a plan needs seconds
LEAST_RECOVERY = 60.0

_AMOUNT = re.compile(r"(?P<name>.+?) +(?P<number>\d*\.?\d+(?:e-?\d+)?) *(?P<unit>[^\d\s]\S*)?")


class Guide(Protocol):
    """Times are seconds since the first sample."""

    def exposures(self, now: float) -> list[Exposure]:
        """All that have begun. One that is going on ends `now`."""

    def present(self, now: float) -> list[Exposure]: ...

    def instruction(self, now: float) -> str: ...

    def finished(self, now: float) -> bool: ...


class Plan:
    """An exposure log that was written beforehand."""

    def __init__(self, path: Path, purge: float = 0.0) -> None:
        self._rows = sorted(
            (
                (row.start, row.end, row)
                for row in read_exposure_log(path)
                if row.start is not None and row.end is not None
            ),
            key=lambda timed: timed[:2],
        )
        if not self._rows or not 0 <= self._rows[0][0] <= self._rows[-1][0] <= LONGEST_WAIT:
            raise InputError(
                f"{path}: a plan needs rows whose start and end are seconds after the first sample"
            )
        pauses = [later[0] - earlier[1] for earlier, later in pairwise(self._rows)]
        # The last exposure gets as long to recover as the others did.
        self._end = max(end for _, end, _ in self._rows) + max([purge + LEAST_RECOVERY, *pauses])

    def exposures(self, now: float) -> list[Exposure]:
        return [replace(row, end=min(end, now)) for start, end, row in self._rows if start < now]

    def present(self, now: float) -> list[Exposure]:
        return [row for start, end, row in self._rows if start <= now < end]

    def instruction(self, now: float) -> str:
        change = min((time for row in self._rows for time in row[:2] if time > now), default=None)
        if change is None:
            return f"The plan is done. Recording the recovery until {self._end:.0f} s."
        return f"At {change:.0f} s, switch to {describe(self.present(change))}."

    def finished(self, now: float) -> bool:
        return now >= self._end


class Prompts:
    def __init__(self) -> None:
        self._done: list[list[Exposure]] = []
        self._open: list[Exposure] = []
        self._quit = False

    def enter(self, line: str, now: float) -> None:
        """Act on a typed line. One that makes no sense raises InputError, and changes nothing."""
        word = line.strip().casefold()
        gases = [] if word in ("", "q", "quit", "drop") else parse_gases(line)
        if word == "drop" and not self._open:
            del self._done[-1:]
        elif word != "drop" and (ended := self._going_on(now)):
            self._done.append(ended)
        self._open = [replace(gas, start=now) for gas in gases]
        self._quit |= word in ("q", "quit")

    def exposures(self, now: float) -> list[Exposure]:
        return [row for rows in self._done for row in rows] + self._going_on(now)

    def present(self, now: float) -> list[Exposure]:
        return self._open

    def instruction(self, now: float) -> str:
        if self._open:
            return "Press Enter as the gas goes off."
        return (
            "Type the gas as it goes on, such as: ammonia 50 ppm + ethanol 20 ppm. q ends the run."
        )

    def finished(self, now: float) -> bool:
        return self._quit

    def _going_on(self, now: float) -> list[Exposure]:
        return [replace(row, end=now) for row in self._open if row.start != now]


def parse_gases(line: str) -> list[Exposure]:
    """`ammonia 50 ppm + ethanol 20`, or a name alone for an odour that has no amount."""
    gases = []
    for part in map(str.strip, re.split(r"\s\+\s|,\s", line)):
        if match := _AMOUNT.fullmatch(part):
            amount, unit = float(match["number"]), standard_unit(match["unit"] or "ppm")
            if unit in CONCENTRATIONS and amount > 0:
                gases.append(Exposure(match["name"], concentration=amount, unit=unit))
                continue
        if not part or re.search(r"(^|\s)[-\d.,]+(\s|$|pp|%)", part):
            raise InputError(
                f"{part!r}: write a name, an amount above 0 and a unit, as in CO 2.5 ppm"
            )
        gases.append(Exposure(part))
    if len({gas.analyte.casefold() for gas in gases}) < len(gases):
        raise InputError(f"{line!r}: names a gas twice")
    return gases


def describe(gases: Sequence[Exposure]) -> str:
    parts = (
        f"{gas.analyte} {gas.concentration:g} {gas.unit}" if gas.concentration else gas.analyte
        for gas in gases
    )
    return " + ".join(parts) or "clean air"
