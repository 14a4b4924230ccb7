"""Clean air of the past, against which no leak is slow enough to hide.

The baseline follows the signal, so it proves nothing. The anchor is air that was verified, and its
error grows with its age. Snapshots of the baseline, at ages between the two, find a slow leak long
before the anchor would.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enose_daemon.stream.level import Level
from enose_daemon.stream.noise import SIGNIFICANT, bounded, longest_squared_length
from enose_daemon.stream.sensors import Sensors
from enose_daemon.stream.settling import Remaining
from enose_daemon.stream.state import State
from enose_daemon.types.data import Bools, Floats

# Standard deviations along a gas. Verified air is tested a few times a day in effect, not with
# every bin, so it needs less than `SIGNIFICANT` for as few false events.
ANCHOR_SIGMAS = 5.0
# A bound lies this many standard deviations above what is seen: it fails once in 700 times.
BOUND_SIGMAS = 3.0
# Drift may be this much larger than on the bench before its size alone makes it an unknown gas.
DRIFT_MARGIN = 1.5
# What a gas leaves unexplained shows how large the drift really is. The calibration's figure weighs
# as much as this many channels, and the result stays within these factors of it.
PRIOR_CHANNELS = 4
SCALE_LIMITS = (0.5, 3.0)
# A response reads as calibrated gas if the gases leave less than this share of its length.
WORST_MISFIT = 0.5
# Of three snapshots in a row, the middle one goes if the others' ages are within this factor.
SNAPSHOT_RATIO = 3.0


@dataclass(frozen=True)
class Comparison:
    """The air beside several references, one a row, whitened by the error of each."""

    references: Sequence[Level]
    responses: Floats
    covariance: Floats
    channels: int
    gram: Floats  # references x (gases + 1) x (gases + 1); the response comes last

    @cached_property
    def sigma(self) -> Floats:
        """The standard error of each gas's amount, as a share of the top of its range."""
        return self.gram.diagonal(0, 1, 2)[:, :-1].clip(1e-300) ** -0.5

    @cached_property
    def along(self) -> Floats:
        """How far the response goes along each gas, in standard deviations."""
        return self.gram[:, -1, :-1] * self.sigma

    @cached_property
    def scale(self) -> Floats:
        """The size of the real drift, as a multiple of the calibrated one."""
        misfit = (self.gram[:, -1, -1] - self.along.max(axis=1).clip(0) ** 2).clip(0)
        freedom = PRIOR_CHANNELS + self.channels - 1
        return np.sqrt((PRIOR_CHANNELS + misfit) / freedom).clip(*SCALE_LIMITS)

    @cached_property
    def known_gas(self) -> Floats:
        """Above 1 where the response lies along a calibrated gas."""
        return self.along.max(axis=1) / (ANCHOR_SIGMAS * self.scale)

    @cached_property
    def any_gas(self) -> Floats:
        """Above 1 where drift cannot explain the response, whatever it is."""
        length = np.sqrt(self.gram[:, -1, -1].clip(0) / longest_squared_length(self.channels))
        return np.maximum(self.known_gas, length / DRIFT_MARGIN)

    def fits_gases(self, row: int) -> bool:
        """Whether some mixture of the calibrated gases has the response's shape."""
        gram = self.gram[row]
        gases = np.flatnonzero(self.along[row] > 0)
        while len(gases):
            shares = np.linalg.lstsq(gram[np.ix_(gases, gases)], gram[gases, -1])[0]
            if shares.min() >= 0:
                misfit = gram[-1, -1] - shares @ gram[gases, -1] - self.channels
                return bool(misfit < WORST_MISFIT**2 * gram[-1, -1])
            gases = np.delete(gases, (shares / self.sigma[row, gases]).argmin())
        return False

    def bound(self, with_response: bool) -> Floats:
        """The most of each gas that could be there, as a share of the top of its range.

        It is never less than what would be detected, so in clean air it grows with age alone.
        """
        if not with_response:
            return ANCHOR_SIGMAS * self.sigma
        margin = BOUND_SIGMAS * self.scale.clip(1)[:, None]
        return np.maximum(np.abs(self.along) + margin, ANCHOR_SIGMAS) * self.sigma


def compare(
    sensors: Sensors,
    references: Sequence[Level],
    level: Level,
    remaining: Remaining | None = None,
    later: float = 0.0,
) -> Comparison:
    """Compare a level with references, allowing for the settling that is `remaining`."""
    responses = np.array([sensors.response(each, level) for each in references])
    covariance = sensors.covariance(references, level, later)
    if remaining is not None:
        responses = remaining.unexplained(responses)
        covariance += remaining.variance * np.eye(len(level.values))
    usable = sensors.health.usable & ~np.isnan(responses).any(axis=0)
    gases = np.broadcast_to(
        sensors.settings.gases, (len(references), *sensors.settings.gases.shape)
    )
    rows = np.concatenate([gases, bounded(responses)[:, None]], axis=1)
    inner = covariance
    if not usable.all():
        rows, inner = rows[..., usable], covariance[:, usable][..., usable]
    gram = rows @ np.linalg.solve(inner, rows.mT)
    return Comparison(references, responses, covariance, int(usable.sum()), gram)


class References(State):
    anchor: Level | None = None
    verified: bool = False  # if not, the anchor is merely the first air that was seen
    # The anchor was taken while the sensors were warming up, and moves on with them.
    provisional: bool = False
    filtered: Level | None = None  # the newest reference air
    snapshots: tuple[Level, ...] = ()  # oldest first

    def levels(self) -> list[Level]:
        """Every reference, with the anchor first."""
        return [each for each in (self.anchor, self.filtered, *self.snapshots) if each]

    def add_snapshot(self, baseline: Level) -> None:
        kept: list[Level] = []
        for snapshot in self.snapshots:
            age = baseline.clock - snapshot.clock
            if len(kept) > 1 and baseline.clock - kept[-2].clock < SNAPSHOT_RATIO * age:
                kept.pop()
            kept.append(snapshot)
        self.snapshots = (*kept, baseline)

    def find_gas(self, comparison: Comparison) -> int | None:
        """The row of the reference to read a gas against, or None if all of them find clean air.

        The rows are those of `levels`, and perhaps more. That row shows the most gas for certain.
        """
        statistic = comparison.along.max(axis=1) / (SIGNIFICANT * comparison.scale.clip(1))
        statistic[0] = comparison.any_gas[0]
        if statistic.max() <= 1:
            return None
        found = int(statistic.argmax())
        gas = comparison.along[found].argmax()
        margin = BOUND_SIGMAS * comparison.scale.clip(max=1)
        certain = (comparison.along[:, gas] - margin) * comparison.sigma[:, gas]
        return int(certain.argmax()) if comparison.known_gas[found] > 1 else found

    def verifying(self, removed: Bools) -> list[tuple[Level, Bools]]:
        """The verified references, each with the gases that it is known to be free of."""
        anchor = [(self.anchor, np.ones_like(removed))] if self.anchor and self.verified else []
        return anchor + ([(self.filtered, removed)] if self.filtered else [])

    def retain(self, residue: Floats) -> None:
        """The sensors have kept this much of a gas that is gone."""

        def with_residue(level: Level) -> Level:
            total = residue if level.retained is None else level.retained + residue
            return level.model_copy(update={"retained": total})

        self.change_each(with_residue)

    def change_each(self, change: Callable[[Level], Level]) -> None:
        self.anchor = self.anchor and change(self.anchor)
        self.filtered = self.filtered and change(self.filtered)
        self.snapshots = tuple(map(change, self.snapshots))
