"""The unknown gases that a daemon has met, as plain data."""

from itertools import product
from string import ascii_uppercase

import numpy as np
from pydantic import BaseModel, ConfigDict

from enose_daemon.types.data import Floats

MOST_EVENTS = 100  # that are kept for separation; older ones stay in the counts
MOST_SOURCES = 50
ALONE = 0.9  # a source that is this share of an event had it to itself


class _Plain(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)


class Source(_Plain):
    fingerprint: Floats  # the mean response; NaN for a channel that was always dead
    first_seen: float
    last_seen: float
    nearest: str | None = None
    forgotten: int = 0  # its events that are no longer kept


class Sighting(_Plain):
    response: Floats
    time: float
    nearest: str | None
    sources: list[str]


class Catalogue(_Plain):
    channels: tuple[str, ...]
    analytes: tuple[str, ...]
    names_used: int = 0
    sources: dict[str, Source] = {}
    events: list[Sighting] = []

    def times_seen(self, name: str) -> int:
        return self.sources[name].forgotten + sum(name in event.sources for event in self.events)

    def most_like(self, response: Floats, least: float) -> str | None:
        alike = {name: cosine(response, each.fingerprint) for name, each in self.sources.items()}
        best = max(alike, key=alike.__getitem__, default=None)
        return best if best and alike[best] >= least else None

    def add(self, response: Floats, time: float, nearest: str | None, least: float) -> str:
        """Count an event for the source that it is most like, or for a new one."""
        name = self.most_like(response, least) or self._new_source(response, time)
        source, seen = self.sources[name], self.times_seen(name)
        mean = (seen * source.fingerprint + response) / (seen + 1)
        source.fingerprint = np.where(np.isnan(mean), np.fmax(source.fingerprint, response), mean)
        self.events.append(Sighting(response=response, time=time, nearest=nearest, sources=[name]))
        if len(self.events) > MOST_EVENTS:
            for old in self.events.pop(0).sources:
                self.sources[old].forgotten += 1
        self._tidy()
        return name

    def regroup(self, fingerprints: Floats, amounts: Floats, least: list[float]) -> None:
        """Take on a separation of the events. One that fits under its `least` keeps its name."""
        fits = amounts @ np.nan_to_num(fingerprints)
        good = np.array([*map(cosine, (event.response for event in self.events), fits)]) >= least
        parts = amounts * np.linalg.norm(np.nan_to_num(fingerprints), axis=1) * np.c_[good]
        shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
        names = self._inherited_names(shares, fingerprints, max(least))
        held = shares > 1 - ALONE
        for place in np.flatnonzero(held.any(axis=0)).tolist():
            first = self.events[held[:, place].argmax()].time
            names[place] = names.get(place) or self._new_source(fingerprints[place], first)
            self.sources[names[place]].fingerprint = fingerprints[place]
        for event, row in zip(self.events, held, strict=True):
            event.sources = [
                names[place] for place in np.flatnonzero(row).tolist()
            ] or event.sources
        self._tidy()

    def drop(self, name: str) -> None:
        del self.sources[name]
        self.events = [event for event in self.events if name not in event.sources]

    def _inherited_names(
        self, shares: Floats, fingerprints: Floats, least: float
    ) -> dict[int, str]:
        """A name passes to the source that had most of its events to itself, or else looks it."""
        claims = []
        for (name, old), place in product(self.sources.items(), range(len(fingerprints))):
            rows = [name in event.sources for event in self.events]
            alone = int((shares[rows, place] >= ALONE).sum())
            if (likeness := cosine(old.fingerprint, fingerprints[place])) >= least or alone:
                claims.append((alone, likeness, place, name))
        names: dict[int, str] = {}
        for _, _, place, name in sorted(claims, reverse=True):
            if place not in names and name not in names.values():
                names[place] = name
        return names

    def _new_source(self, fingerprint: Floats, time: float) -> str:
        name = f"unknown {_letters(self.names_used)}"
        self.names_used += 1
        self.sources[name] = Source(fingerprint=fingerprint, first_seen=time, last_seen=time)
        return name

    def _tidy(self) -> None:
        for name, source in list(self.sources.items()):
            if own := [event for event in self.events if name in event.sources]:
                source.first_seen = min(source.first_seen, own[0].time)
                source.last_seen = own[-1].time
                hints = [event.nearest for event in own]
                source.nearest = max(hints, key=hints.count)
            elif not source.forgotten:
                del self.sources[name]
        older = sorted(self.sources, key=lambda name: self.sources[name].last_seen)[:-1]
        for name in sorted(older, key=self.times_seen)[: max(0, len(self.sources) - MOST_SOURCES)]:
            self.drop(name)


def cosine(one: Floats, other: Floats) -> float:
    """Over the channels that both have."""
    both = np.isfinite(one) & np.isfinite(other)
    sizes = np.linalg.norm(one[both]) * np.linalg.norm(other[both])
    return float(one[both] @ other[both] / sizes) if sizes else 0.0


def _letters(number: int) -> str:
    """A to Z, then AA, as in a spreadsheet."""
    rest, last = divmod(number, len(ascii_uppercase))
    return (_letters(rest - 1) if rest else "") + ascii_uppercase[last]
