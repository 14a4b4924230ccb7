"""An array of carbon-black polymer films, which swell with vapour and so gain resistance."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from enose_sim.gases import Floats, Gas, Release, air_at, common_gases
from enose_sim.samples import Samples

DAY = 86400.0
_DESCRIPTORS = 6  # kinds of interaction between a vapour and a polymer
_DRIFT_PERIODS = DAY * np.geomspace(0.3, 40, 6)
_LONGEST_RUN = 4096  # samples worked on at once
_STEAM_SECONDS, _AIRING_SECONDS = 120.0, 900.0  # a room's time constants in and after a shower


@dataclass(frozen=True)
class Shower:
    """From `start` to `end` the room heads for so much more humidity (% RH) and warmth (K)."""

    start: float
    end: float
    humidity: float = 30.0
    temperature: float = 2.0

    def climate(self, times: Floats) -> Floats:
        """What it adds to the temperature and the humidity, as two columns."""
        risen = -np.expm1((self.start - times.clip(self.start, self.end)) / _STEAM_SECONDS)
        share = risen * np.exp((self.end - times).clip(max=0) / _AIRING_SECONDS)
        return np.outer(share, (self.temperature, self.humidity))


class FilmArray:
    """Seeded physics. Responses are dR/R0.

    A film's affinity for a gas follows a solvation model, so similar polymers answer alike. Uptake
    is first order, slower for thick films and large molecules. Gases compete for a film's sites.

    Parameters
    ----------
    channels: a count, or names.
    gases: a count of common ones, or your own.
    types: how many polymers there are, if channels are copies: each type's are adjacent.
    response: the typical response to the top of a gas's range.
    saturation: how far below linear that response falls; 0 is linear.
    time_constant: the typical one, in seconds.
    noise: the typical standard deviation of one sample.
    scatter: the share by which a film's response differs between like exposures.
    drift: the typical change of baseline in a day.
    humidity, temperature: how far the room swings, in per cent RH and kelvin.
    """

    def __init__(
        self,
        channels: int | Sequence[str] = 16,
        gases: int | Sequence[Gas] = 4,
        *,
        seed: int = 0,
        types: int | None = None,
        response: float = 0.01,
        saturation: float = 0.15,
        time_constant: float = 20.0,
        noise: float = 2e-5,
        scatter: float = 0.01,
        drift: float = 3e-4,
        humidity: float = 2.0,
        temperature: float = 0.5,
    ) -> None:
        if isinstance(channels, int):
            channels = [f"s{n + 1}" for n in range(channels)]
        self.channels = tuple(channels)
        self.gases = common_gases(gases) if isinstance(gases, int) else tuple(gases)
        self.names = tuple(gas.name for gas in self.gases)
        self.seed, self.scatter = seed, scatter
        self._saturation = saturation / response
        self._swings = np.array([temperature, humidity])
        self._showers: Sequence[Shower] = ()

        count = len(self.channels)
        self.types = types or count
        rng = np.random.default_rng([seed, 0])
        polymer_of = np.arange(count) * self.types // count
        polymers = rng.normal(size=(_DESCRIPTORS, count))[:, polymer_of]
        thickness = rng.lognormal(0, 0.2, count)
        self.resistance = rng.uniform(8e3, 40e3, count)
        self.noise = noise * rng.lognormal(0, 0.3, count)
        self._drift = drift * rng.normal(size=(len(_DRIFT_PERIODS), count)) / 2
        self._drift *= np.sqrt(_DRIFT_PERIODS / DAY)[:, None] / 2
        self._phases = rng.uniform(0, 2 * np.pi, len(_DRIFT_PERIODS))
        per_kelvin = rng.normal(0.01, 0.005, count)[polymer_of]
        per_humidity = 0.005 * rng.lognormal(0, 0.6, count)[polymer_of]
        self._climate = response * np.array([per_kelvin, per_humidity])

        # A stream for each gas, so that adding a gas leaves the others as they were.
        self.sensitivity = np.empty((len(self.gases), count))  # response for each ppm
        self.time_constants = np.empty_like(self.sensitivity)
        for row, gas in enumerate(self.gases):
            rng = np.random.default_rng([seed, 1, row])
            vapour = rng.normal(size=_DESCRIPTORS)
            specific = rng.normal(0, 0.45, count)[polymer_of] + rng.normal(0, 0.05, count)
            affinity = np.exp(0.7 * vapour @ polymers / np.linalg.norm(vapour) + specific)
            self.sensitivity[row] = response * affinity / affinity.mean() / gas.high
            self.time_constants[row] = time_constant * thickness * rng.lognormal(0, 0.2)

    def steady(self, amounts: ArrayLike) -> Floats:
        """The true settled response to each row of ppm."""
        return self.response(np.asarray(amounts, float) @ self.sensitivity)

    def patterns(self, amounts: ArrayLike, seed: int = 0) -> Floats:
        """Settled responses as a bench would measure them, one for each row of ppm."""
        rng = np.random.default_rng([self.seed, 2, seed])
        steady = self.steady(amounts)
        scattered = steady * rng.normal(1, self.scatter, steady.shape)
        return scattered + self.noise * rng.normal(size=steady.shape)

    def recording(
        self, releases: Sequence[Release], seconds: float, step: float = 3.0, seed: int = 0
    ) -> Samples:
        """Resistances from time 0, one sample every `step` seconds."""
        times = step * np.arange(round(seconds / step), dtype=np.float64)
        return self.running(seed).sample(times, air_at(times, releases, self.names))

    def running(self, seed: int = 0) -> "Films":
        """The array at time 0, free of gas."""
        return Films(self, seed)

    def in_weather(
        self, humidity: float = 2.0, temperature: float = 0.5, showers: Sequence[Shower] = ()
    ) -> Self:
        """The same array in a room that swings this far each day, and has these showers."""
        other = copy.copy(self)
        other._swings, other._showers = np.array([temperature, humidity]), tuple(showers)
        return other

    def another_unit(self, seed: int = 1, spread: float = 0.15) -> Self:
        """The same polymers cast again, or this array much later: each film's gain differs."""
        rng = np.random.default_rng([self.seed, 3, seed])
        other = copy.copy(self)
        other.resistance = self.resistance * rng.lognormal(0, spread, len(self.channels))
        other.sensitivity = self.sensitivity * rng.lognormal(0, spread, len(self.channels))
        return other

    def response(self, uptake: Floats) -> Floats:
        """Half of the uptake dissolves without limit, and half fills a finite number of sites."""
        return uptake / 2 * (1 + 1 / (1 + 2 * self._saturation * uptake))

    def background(self, times: Floats) -> tuple[Floats, Floats]:
        """The response to clean air, and the room's temperature and humidity as two columns."""
        turns = 2 * np.pi * times[:, None]
        daily, weather = turns / DAY + (0, 2), turns / (0.37 * DAY, 2.3 * DAY)
        room = self._swings * (0.7 * np.sin(daily) + 0.3 * np.sin(weather))
        room += sum(shower.climate(times) for shower in self._showers)
        drift = np.sin(turns / _DRIFT_PERIODS + self._phases) @ self._drift
        return drift + room @ self._climate, room + np.array([23.0, 40.0])


class Films:
    """An array as time passes: it remembers how much of each gas each film holds."""

    def __init__(self, array: FilmArray, seed: int = 0) -> None:
        self.array = array
        self._noise = np.random.default_rng([array.seed, 4, seed])
        self._scatter = np.random.default_rng([array.seed, 5, seed])
        self._held = np.zeros_like(array.sensitivity)
        self._target = np.zeros_like(array.sensitivity)
        self._gain = np.ones(len(array.channels))
        self._time = 0.0

    def sample(self, times: Floats, air: Floats) -> Samples:
        """Go on to these times. Each row of `air` (ppm) holds until the next time."""
        array, uptake = self.array, self.uptake(times, air)
        background, room = array.background(times)
        noise = array.noise * self._noise.standard_normal(uptake.shape)
        ohms = array.resistance * (1 + array.response(uptake) + background + noise)
        return Samples(array.channels, times, ohms, room[:, 0], room[:, 1])

    def uptake(self, times: Floats, air: Floats) -> Floats:
        """Go on to these times, and give what each film then holds of all gases together."""
        uptake = np.empty((len(times), len(self.array.channels)))
        changes = np.flatnonzero((air[1:] != air[:-1]).any(axis=1)) + 1
        cuts = sorted({*changes.tolist(), *range(0, len(times), _LONGEST_RUN), len(times)})
        for first, last in pairwise(cuts):
            self._relax(times[first : first + 1])
            self._breathe(air[first])
            uptake[first:last] = self._relax(times[first:last])
        return uptake

    def _breathe(self, ppm: Floats) -> None:
        if ppm.any() and not self._target.any():
            self._gain = self._scatter.normal(1, self.array.scatter, len(self._gain))
        self._target = ppm[:, None] * self.array.sensitivity * self._gain

    def _relax(self, times: Floats) -> Floats:
        """Each film's total uptake at these times, in the present air."""
        gap = self._held - self._target
        moving = np.abs(gap).max(axis=1) > 1e-13
        elapsed = (times - self._time)[:, None, None]
        left = gap[moving] * np.exp(-elapsed / self.array.time_constants[moving])
        self._held = self._target.copy()
        self._held[moving] += left[-1]
        self._time = float(times[-1])
        return self._target.sum(axis=0) + left.sum(axis=1)
