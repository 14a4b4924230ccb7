"""The one door to separation: responses in, sources out."""

from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.calibration.separation.cone import fit_cone, with_levels
from enose_daemon.calibration.separation.fica import Fica
from enose_daemon.calibration.separation.search import MOST_SOURCES, best_cone
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.progress import Progress, silent

SEARCHED_ROWS = 400  # a longer table is searched on a sample, and finished on every row


@dataclass(frozen=True)
class Sources:
    """The most frequent source first. `amounts @ fingerprints` approximates the responses."""

    fingerprints: Floats  # sources x channels: the mean response where it is present; NaN if dead
    amounts: Floats  # rows x sources; 0 is absent


def find_sources(
    responses: Floats,
    count: int | None = None,
    fica: Fica | None = None,
    refine: bool = True,
    progress: Progress = silent,
) -> Sources:
    """Separate `responses` (rows x channels, NaN where dead) into `count` gases, or all it holds.

    Without `refine`, the fingerprints are FICA's own.
    """
    fica = fica or Fica()
    responses = np.where(np.isfinite(responses), responses, np.nan)
    signal = responses - fica.clean_air
    live = np.count_nonzero(np.nan_to_num(signal), axis=0) > 0
    _check(signal[:, live], count)
    scale = np.sqrt(np.nanmean(signal[:, live] ** 2, axis=0))
    scaled = signal[:, live] / scale
    fica = fica.on_channels(live)

    def independent(size: int, rows: Floats) -> Floats | None:
        found = fica.fingerprints(rows[:, live], size)
        return None if found is None else found / scale

    sample = fica.sample(len(responses), SEARCHED_ROWS)
    cone = best_cone(
        scaled[sample], count, lambda size: independent(size, responses[sample]), progress
    )
    if len(sample) < len(responses):
        cone = fit_cone(scaled, cone.fingerprints)
    if not refine:
        if (found := independent(cone.count, responses)) is None:
            raise InputError(
                f"ICA needs more than {cone.count} sensor types and at least as many different "
                "mixtures to find that many sources. Ask for fewer, or leave the refinement on"
            )
        cone = with_levels(replace(cone, directions=found))
    fingerprints = np.full((cone.count, len(live)), np.nan)
    fingerprints[:, live] = cone.fingerprints * scale
    return _in_order(fingerprints, cone.amounts)


def _check(signal: Floats, count: int | None) -> None:
    rows, channels = signal.shape
    if channels < 2:
        raise InputError("separation needs at least two channels that respond")
    most = min(rows, channels, MOST_SOURCES)
    if count is not None and not 1 <= count <= most:
        raise InputError(
            f"cannot find {count} sources: {rows} rows of {channels} live channels allow "
            f"1 to {most}"
        )


def _in_order(fingerprints: Floats, amounts: Floats) -> Sources:
    seen = (amounts > 0).sum(axis=0)
    mean = np.where(seen > 0, amounts.sum(axis=0) / np.maximum(seen, 1), 1.0)
    order = np.argsort(-seen, kind="stable")
    return Sources((fingerprints * mean[:, None])[order], (amounts / mean)[:, order])
