"""Gives each unknown gas a lasting name, and counts its events."""

import logging
import time
from typing import Any

import numpy as np

from enose_daemon.inference.forward.curves import expected_response
from enose_daemon.service.unknowns.catalogue import Catalogue
from enose_daemon.service.unknowns.separation import Separation, SeparationError
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result

log = logging.getLogger(__name__)

LEAST_EVENTS_TO_SEPARATE = 4
# However noisy the array: the least cosine to a source, and to what a separation makes of an event.
LEAST_LIKENESS = 0.8
LEAST_FIT = 0.7
# Between two responses to one gas, from saturation and unfinished rises alone. In radians.
USUAL_ANGLE = 0.25


class Unknowns:
    """Matches each event by its direction at once. A worker then separates all that are kept."""

    def __init__(self, model: Model, state: dict[str, Any] | None = None) -> None:
        empty = {"channels": model.channels, "analytes": ()}
        self._catalogue = Catalogue.model_validate(state or empty)
        self._separation: Separation | None = None
        self._due = self._stale = False
        self.use(model)

    def use(self, model: Model) -> None:
        """A source that the model has just learned is unknown no more."""
        self._model, catalogue = model, self._catalogue
        names = tuple(analyte.name for analyte in model.analytes)
        if catalogue.channels != model.channels:
            catalogue.channels, catalogue.sources, catalogue.events = model.channels, {}, []
        if model.engine.kind == "forward":
            for name, fingerprint in zip(names, model.engine.fingerprints, strict=True):
                learned = catalogue.most_like(fingerprint, _likeness(model, fingerprint))
                if learned and name not in catalogue.analytes:
                    catalogue.drop(learned)
        catalogue.analytes, self._stale = names, True

    def recognise(self, pattern: Pattern, result: Result) -> Result:
        """The result, with the name of the unknown gas if it has been met before."""
        if (response := self._unexplained(pattern, result)) is None:
            return result
        return self._labelled(
            result, self._catalogue.most_like(response, _likeness(self._model, response))
        )

    def count(self, pattern: Pattern, result: Result, utc: float) -> Result:
        """As `recognise` for an event's final result, which also counts."""
        if (response := self._unexplained(pattern, result)) is None:
            return result
        name = self._catalogue.add(response, utc, result.nearest, _likeness(self._model, response))
        self._due = self._stale = True
        return self._labelled(result, name)

    def poll(self) -> bool:
        """Never waits. True when a separation has changed the state."""
        events = self._catalogue.events
        try:
            if self._due and not self._separation and len(events) >= LEAST_EVENTS_TO_SEPARATE:
                self._due = self._stale = False
                self._separation = Separation(np.array([event.response for event in events]))
            answer = self._separation.poll(time.monotonic()) if self._separation else None
        except SeparationError as error:
            log.warning("unknown gases were not separated this time: %s", error)
            self.close()
            return False
        if answer is None:
            return False
        self.close()
        if self._stale:
            return False
        least = [_likeness(self._model, event.response, LEAST_FIT) for event in events]
        self._catalogue.regroup(answer["fingerprints"], answer["amounts"], least)
        log.info("%d unknown events hold %s", len(events), ", ".join(self._catalogue.sources))
        return True

    def status(self) -> list[dict[str, Any]]:
        """The most frequent first. A fingerprint leaves out channels that were dead."""
        catalogue = self._catalogue
        entries = [
            {
                "name": name,
                "times_seen": catalogue.times_seen(name),
                **source.model_dump(include={"first_seen", "last_seen", "nearest"}),
                "fingerprint": {
                    channel: float(value)
                    for channel, value in zip(catalogue.channels, source.fingerprint, strict=True)
                    if np.isfinite(value)
                },
            }
            for name, source in catalogue.sources.items()
        ]
        return sorted(entries, key=lambda entry: -entry["times_seen"])

    def save(self) -> dict[str, Any]:
        return self._catalogue.model_dump()

    def close(self) -> None:
        if self._separation:
            self._separation.close()
        self._separation = None

    def _unexplained(self, pattern: Pattern, result: Result) -> Floats | None:
        """What the analytes that could be read leave over, if that has a direction to trust."""
        response, model = pattern.response, self._model
        if result.status != "unknown" or pattern.off_scale or len(response) != len(model.channels):
            return None
        if result.analytes and model.engine.kind == "forward":
            found = {finding.name: finding.concentration for finding in result.analytes}
            amounts = np.array([found.get(analyte.name) or 0.0 for analyte in model.analytes])
            response = response - expected_response(model.engine, amounts)
        live = np.isfinite(response)
        usable = live.sum() >= max(2, len(live) / 2) and response[live].any()
        return np.where(live, response, np.nan) if usable else None

    def _labelled(self, result: Result, name: str | None) -> Result:
        if name is None:
            return result
        label = {"source": name, "times_seen": self._catalogue.times_seen(name)}
        return result.model_copy(update=label)


def _likeness(model: Model, response: Floats, least: float = LEAST_LIKENESS) -> float:
    """The least cosine between two responses to one gas, which noise and scatter lower."""
    share, engine = 0.0, model.engine
    if engine.kind == "forward":
        scatter = np.linalg.norm(engine.scatter, axis=1) / np.linalg.norm(
            engine.fingerprints, axis=1
        )
        noise = np.linalg.norm(np.vstack([engine.floor, engine.ambient]))
        share = np.hypot(np.median(scatter), noise / np.linalg.norm(np.nan_to_num(response)))
    return max(least, float(np.cos(min(np.hypot(USUAL_ANGLE, 2 * share), np.pi))))
