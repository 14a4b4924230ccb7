"""An array of heated metal oxides, which lose resistance as a gas burns off their oxygen."""

import copy
from collections.abc import Sequence
from typing import Self

import numpy as np

from enose_sim.films import DAY, FilmArray, Films
from enose_sim.gases import Floats, Gas
from enose_sim.samples import Samples

_TAIL_SLOWNESS = 15.0  # the time constants of the grains' depths, over those of their surface
# A cold oxide's resistance starts low by these shares, which fade with these time constants.
_COLD_SHARES, _COLD_SECONDS = np.array([0.3, 0.1]), np.array([120.0, 700.0])


class OxideArray(FilmArray):
    """Seeded physics: R = R0 (1 + uptake) ** -exponent. Responses are dR/R0, and are negative.

    The sensors are warm at time 0, unless `switched_on` says otherwise.

    Parameters
    ----------
    uptake: the typical one at the top of a gas's range; 1 takes a third off the resistance.
    tail: the share of the uptake that comes and goes fifteen times as slowly as the rest.
    residue: the share of a sensor's largest uptake that it never gives back.
    ageing: the typical gain of baseline in a day, and the loss of sensitivity.

    The others are those of `FilmArray`.
    """

    def __init__(
        self,
        channels: int | Sequence[str] = 16,
        gases: int | Sequence[Gas] = 4,
        *,
        seed: int = 0,
        types: int | None = None,
        uptake: float = 1.0,
        tail: float = 0.05,
        residue: float = 0.003,
        ageing: float = 3e-4,
        time_constant: float = 15.0,
        noise: float = 5e-4,
        scatter: float = 0.02,
        drift: float = 3e-3,
        humidity: float = 2.0,
        temperature: float = 0.5,
    ) -> None:
        super().__init__(
            channels,
            gases,
            seed=seed,
            types=types,
            response=uptake,
            time_constant=time_constant,
            noise=noise,
            scatter=scatter,
            drift=drift,
            humidity=humidity,
            temperature=temperature,
        )
        count, rng = len(self.channels), np.random.default_rng([seed, 6])
        kind_of = np.arange(count) * self.types // count
        self.tail, self.residue = tail, residue
        self.exponent = rng.uniform(0.45, 0.75, count)[kind_of]
        self.ageing = ageing * rng.lognormal(0, 0.4, count)
        self._climate = -np.array([[0.008], [0.003]]) * rng.lognormal(0, 0.3, (2, count))
        self._cold_depth = rng.uniform(0.7, 1.3, count)
        self._cold_slowness = rng.lognormal(0, 0.15, count)
        self._switched_on: tuple[float, ...] = ()

    def switched_on(self, *times: float) -> Self:
        """The same array, with heaters that start from cold at each of these times."""
        other = copy.copy(self)
        other._switched_on = tuple(sorted(times))
        return other

    def running(self, seed: int = 0) -> "Oxides":
        return Oxides(self, seed)

    def response(self, uptake: Floats) -> Floats:
        return (1 + uptake) ** -self.exponent - 1

    def warmth(self, times: Floats) -> Floats:
        """Each sensor's resistance, as a share of what it will be once it has settled."""
        starts = np.array([-np.inf, *self._switched_on])
        heated = times - starts[np.searchsorted(starts, times, side="right") - 1]
        elapsed = heated[:, None, None] / np.outer(self._cold_slowness, _COLD_SECONDS)
        return 1 - self._cold_depth * (np.exp(-elapsed) @ _COLD_SHARES)


class Oxides(Films):
    """An array as time passes: it remembers the gas on its grains, in them, and there for good."""

    array: OxideArray

    def __init__(self, array: OxideArray, seed: int = 0) -> None:
        super().__init__(array, seed)
        depths = copy.copy(array)
        depths.time_constants = array.time_constants * _TAIL_SLOWNESS
        self._depths = Films(depths, seed)
        self._largest = np.zeros(len(array.channels))

    def sample(self, times: Floats, air: Floats) -> Samples:
        array, aged = self.array, np.outer(times / DAY, self.array.ageing)
        uptake = self.uptake(times, air)
        uptake += array.tail * (self._depths.uptake(times, air) - uptake)
        largest = np.maximum.accumulate(np.maximum(uptake, self._largest))
        self._largest = largest[-1]
        uptake += array.residue * (largest - uptake)
        background, room = array.background(times)
        noise = array.noise * self._noise.standard_normal(uptake.shape)
        clean = array.resistance * array.warmth(times) * np.exp(background + aged + noise)
        ohms = clean * (1 + array.response(uptake * np.exp(-aged)))
        return Samples(array.channels, times, ohms, room[:, 0], room[:, 1])
