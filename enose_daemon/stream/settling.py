"""Whether the sensors have come to rest, after power-on, a gap or a valve."""

import numpy as np

from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.health import Health, noise_on_the_move
from enose_daemon.stream.ring import mean_of
from enose_daemon.types.data import Floats
from enose_daemon.types.stream import StreamSettings

SETTLING_BINS = 32
LEAST_SECONDS = 20.0
# After this long the test loosens, for an array that never lies as still as it did on the bench.
PATIENCE_SECONDS = 600.0
# In gas, a change of this share of the response counts as rest.
SHARE_OF_RESPONSE = 0.03


def has_settled(
    values: Floats,
    waited: float,
    baseline: Baseline | None,
    health: Health,
    settings: StreamSettings,
) -> bool:
    """Whether the two halves of these bins agree, in the typical channel."""
    half = len(values) // 2
    own = Baseline.at(mean_of(values[half:]))
    responses = own.response(values, settings)
    noise = np.fmax(noise_on_the_move(responses), health.noise)
    variance = 2 * noise**2 / half + settings.wander.diagonal()
    if baseline is not None:
        variance += (SHARE_OF_RESPONSE * np.nan_to_num(baseline.response(own.level, settings))) ** 2
    distances = np.abs(mean_of(responses[:half])) / np.sqrt(variance)
    distances = distances[np.isfinite(distances)]
    if not len(distances):
        return baseline is not None
    tolerance = max(waited / PATIENCE_SECONDS, 1) ** 2
    return waited >= LEAST_SECONDS and bool(np.median(distances) < tolerance)
