"""What the channels do in clean air: follow the climate, wander, and drift."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from enose_daemon.calibration.recordings.traces import Stretch
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.stream.ring import HOP, WINDOW, mean_of
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import DATED

DRIFT_SECONDS = 7200.0
RESTED_TIME_CONSTANTS = 10.0
LEAST_PAIRS = 4
CLIMATE_SECONDS, CLIMATE_FOLDS, CLIMATE_PRICE = 300.0, 4, 1.1
FACTORS = 3
# The slow parts of a recovery, as multiples of the sensors' main time constant.
TAIL_TIME_CONSTANTS = np.array([3.0, 8.0, 24.0])
# Other days are not the bench's days.
SAFETY = 1.5


@dataclass(frozen=True)
class Levels:
    """Means over up to a hop of clean air, in one recording and in units of the response."""

    times: Floats
    responses: Floats
    climate: Floats

    def changes(self, seconds: float) -> "Levels":
        """Between the levels that are about this far apart; `times` is then how far."""
        later = np.searchsorted(self.times, self.times + seconds).clip(max=len(self.times) - 1)
        spans = self.times[later] - self.times
        kept = (spans >= seconds) & (spans > 0)
        responses, climate = (
            self.responses[later] - self.responses,
            self.climate[later] - self.climate,
        )
        return Levels(spans[kept], responses[kept], climate[kept])


def rested(stretch: Stretch, seconds: float) -> Stretch:
    """The end of a clean stretch: from `seconds` after the gas left, or its last quarter."""
    first = min(
        np.searchsorted(stretch.times, stretch.start + seconds), len(stretch.times) * 3 // 4
    )
    return replace(
        stretch,
        times=stretch.times[first:],
        values=stretch.values[first:],
        climate=stretch.climate[first:],
    )


def without_tails(
    runs: Sequence[Sequence[Stretch]], rest_seconds: float, time_constant: float
) -> list[list[Stretch]]:
    """The rested clean air of each recording, less the slow recovery from the gas before it.

    A tail would otherwise pass for drift. It is fitted to the changes between neighbouring windows,
    for each channel, as a share of the response that dies away at a few rates.
    """
    rests, shapes, rows = [], [], []
    for run in runs:
        own, tails, peak, last = [], [], np.zeros(run[0].values.shape[1]), None
        for stretch in run:
            if not stretch.clean:
                last = mean_of(stretch.values[-WINDOW:])
                continue
            own.append(rest := rested(stretch, rest_seconds))
            if last is not None:
                peak = np.nan_to_num(last - mean_of(rest.values[-HOP:]), posinf=0, neginf=0)
            elapsed = (rest.times - stretch.start)[:, None] / (time_constant * TAIL_TIME_CONSTANTS)
            tails.append(peak[:, None] * np.exp(-elapsed)[:, None])
        if own:
            rests.append(own)
            shapes.append(tails)
            rows.append(_window_changes(own, tails))
    causes, changes = (np.concatenate(each) for each in zip(*rows, strict=True))
    moments = np.einsum("rck,rc->ck", causes, _tamed(changes))
    gram = np.einsum("rck,rcl->ckl", causes, causes)
    shares = np.matvec(np.linalg.pinv(gram, rtol=1e-4), moments)
    return [
        [
            replace(x, values=x.values - np.vecdot(tail, shares))
            for x, tail in zip(*pair, strict=True)
        ]
        for pair in zip(rests, shapes, strict=True)
    ]


def _window_changes(rests: Sequence[Stretch], tails: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The tails' and the values' changes from window to window, weighted as for a random walk."""
    times, causes, values = (
        np.concatenate([_window_means(each) for each in column])
        for column in ([x.times for x in rests], tails, [x.values for x in rests])
    )
    weights = np.diff(times)[:, None] ** -0.5
    return np.diff(causes, axis=0) * weights[..., None], np.diff(values, axis=0) * weights


def _window_means(rows: Floats) -> Floats:
    length = min(2 * WINDOW, len(rows))
    return rows[len(rows) % length :].reshape(-1, length, *rows.shape[1:]).mean(axis=1)


def levels_of(rests: Sequence[Stretch], scale: Floats) -> Levels:
    rows = [
        (rest, slice(max(stop - HOP, 0), stop))
        for rest in rests
        for stop in range(len(rest.times), min(HOP // 2, len(rest.times) - 1), -HOP)[::-1]
    ]
    return Levels(
        np.array([rest.times[part].mean() for rest, part in rows]),
        np.array([mean_of(rest.values[part]) / scale for rest, part in rows]),
        np.array([mean_of(rest.climate[part]) for rest, part in rows]),
    )


def climate_response(levels: Sequence[Levels], noise: Floats) -> Floats:
    """Each channel's response to temperature and to humidity, where those explain its changes.

    Slow drift mimics a slow climate, so each must earn its place on data that it was not fitted to.
    """
    changes = _joined([own.changes(CLIMATE_SECONDS) for own in levels])
    weights = 1 / np.sqrt(changes.times)[:, None]
    climate = np.nan_to_num(changes.climate) * weights
    responses = _tamed(changes.responses / noise) * weights
    if len(climate) < 2 * LEAST_PAIRS or not climate.any():
        return np.zeros((CLIMATE_COLUMNS, len(noise)))
    folds = np.arange(len(climate)) * CLIMATE_FOLDS // len(climate)

    def held_out_error(used: Floats) -> float:
        error = 0.0
        for held in (folds == fold for fold in range(CLIMATE_FOLDS)):
            slopes = np.linalg.pinv(climate[~held] * used) @ responses[~held]
            error += ((responses[held] - climate[held] @ slopes) ** 2).sum()
        return error * CLIMATE_PRICE ** used.sum()

    used = min(np.array([[0.0, 0], [1, 0], [0, 1], [1, 1]]), key=held_out_error)
    return np.linalg.pinv(climate * used) @ responses * noise


def drift_of(levels: Sequence[Levels], noise: Floats) -> tuple[Floats, float] | None:
    """The covariance of clean air's change over some seconds, and how many."""
    longest = max(own.times[-1] - own.times[0] for own in levels)
    seconds = min(DRIFT_SECONDS, longest / 3)
    changes = _joined([own.changes(seconds) for own in levels])
    if len(changes.times) < LEAST_PAIRS:
        return None
    independent = sum(own.times[-1] - own.times[0] for own in levels) / seconds
    scaled = changes.responses * np.sqrt(seconds / changes.times)[:, None]
    return _covariance(scaled, noise, min(independent, len(scaled))), float(seconds)


def trend_of(levels: Sequence[Levels], walk: Floats, scales: Floats) -> Floats | None:
    """The covariance of clean air's rate of change, taking the bench's whole change as a trend.

    The array may go on as it did, or each channel as a typical one did, or all of them together.
    Up to three quarters of the variance may be the random `walk`, whose variance a second is given.
    `scales` has the sizes in which channels are alike, signed as gases move them.
    """
    series = [_joined(levels)] if min(own.times[0] for own in levels) > DATED else levels
    changes, spans = [], []
    for own in series:
        order = np.argsort(own.times)
        first, last = order[: len(order) // 8 + 1], order[-(len(order) // 8 + 1) :]
        changes.append(np.median(own.responses[last], 0) - np.median(own.responses[first], 0))
        spans.append(own.times[last].mean() - own.times[first].mean())
    if not any(spans):
        return None
    rows = np.nan_to_num(np.array(changes) / scales, posinf=0, neginf=0)
    # A channel that failed on the bench says nothing of the others.
    limit = 3 * np.median(np.abs(rows))
    typical = np.mean(rows.clip(-limit, limit) ** 2, axis=1).sum()
    own_part = np.diag(np.maximum(typical, (rows**2).sum(axis=0)))
    covariance = rows.T @ rows + (own_part + typical / 2) / 2
    walked = np.median(walk / scales**2) * np.sum(spans) / SAFETY**2
    covariance *= max(1 - walked / max(typical, 1e-300), 0.25)
    return covariance * np.outer(scales, scales) / np.sum(np.square(spans))


def wander_of(rests: Sequence[Stretch], scale: Floats, noise: Floats) -> Floats:
    """The covariance of a window's mean against a level just before, beyond the white noise."""
    rows = [
        (
            mean_of(rest.values[stop - WINDOW : stop])
            - mean_of(rest.values[first : first + HOP // 2])
        )
        / scale
        for rest in rests
        for stop in range(len(rest.times), HOP - 1, -HOP // 2)
        for first in [max(stop - 2 * HOP, 0)]
    ]
    if len(rows) < LEAST_PAIRS:
        return np.diag(noise**2) / 2
    covariance = _covariance(np.array(rows), noise, len(rows) / 2)
    white = noise**2 * (1 / WINDOW + 2 / HOP)
    variances, axes = np.linalg.eigh((covariance - np.diag(white)) / np.outer(noise, noise))
    return (axes * variances.clip(0)) @ axes.T * np.outer(noise, noise)


def _covariance(changes: Floats, noise: Floats, independent: float) -> Floats:
    """A few directions that the channels share, and each one's own part. Errs on the large side."""
    scaled = _tamed(changes / noise)
    scaled -= scaled.mean(axis=0)
    spread = np.median(np.abs(scaled), axis=0) / 0.675
    spread = np.maximum(spread, max(np.median(spread) / 2, 1e-3))
    _, sizes, axes = np.linalg.svd(scaled / spread / np.sqrt(len(scaled)), full_matrices=False)
    count = int(min(FACTORS, independent // 4, len(noise) // 2))
    shared = axes[:count] * sizes[:count, None] * spread
    own = (scaled**2).mean(axis=0) - (shared**2).sum(axis=0)
    own *= len(noise) / (len(noise) - count) * independent / max(independent - count, 1)
    own = np.maximum(own, np.median(own))
    covariance = SAFETY * (1 + 4 / independent) * (2 * shared.T @ shared + np.diag(own))
    return covariance * np.outer(noise, noise)


def _tamed(rows: Floats) -> Floats:
    """Without failed reads, and without the jumps of a failing channel."""
    rows = np.nan_to_num(rows, posinf=0, neginf=0)
    limit = 8 * np.quantile(np.abs(rows), 0.75, axis=0) if len(rows) else 0
    return rows.clip(-limit, limit)


def _joined(parts: Sequence[Levels]) -> Levels:
    return Levels(
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.responses for part in parts]),
        np.concatenate([part.climate for part in parts]),
    )
