"""The hands at an emulator: releases gases in turn, obeys typed commands, and says what happens."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import cast

from enose_sim.emulator import Emulator, Fault
from enose_sim.gases import Release
from enose_sim.scenarios import EXPOSE, RECOVER, tour


class Technician:
    """With `touring`, each gas and then a mixture is released in turn, for ever."""

    def __init__(self, emulator: Emulator, touring: bool) -> None:
        self._emulator = emulator
        self._tour = cycle(tour(emulator.array.gases))
        self._next_turn = RECOVER if touring else math.inf
        self._present: list[Release] = []

    @property
    def help(self) -> str:
        return (
            f"Type GAS PPM to release one of {', '.join(self._emulator.array.names)}, and `clean` "
            f"to stop. Type a fault ({', '.join(self._emulator.faults)}), and `heal` to end it."
        )

    def obey(self, line: str) -> None:
        """ValueError if the line is no command."""
        match line.split():
            case []:
                pass
            case ["clean"]:
                self._emulator.clear_air()
            case ["heal"]:
                self._emulator.heal()
            case [fault]:
                self._emulator.inject(cast(Fault, fault))
            case [gas, ppm] | [gas, ppm, "ppm"] if 0 < float(ppm) <= 1e6:
                self._emulator.release({gas: float(ppm)}, math.inf)
            case _:
                raise ValueError("not a command")

    def changes(self) -> Iterator[str]:
        """A line if the air has changed since the last call."""
        now = self._emulator.now
        if now >= self._next_turn:
            self._emulator.release(next(self._tour), EXPOSE)
            self._next_turn = now + EXPOSE + RECOVER
        present = [each for each in self._emulator.chamber.releases if each.start <= now < each.end]
        if present != self._present:
            self._present = present
            gases = [f"{gas} {ppm:g} ppm" for each in present for gas, ppm in each.amounts.items()]
            yield f"{now:7.0f} s  {' + '.join(gases) or 'clean air'}"
