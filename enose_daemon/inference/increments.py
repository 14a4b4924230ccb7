"""What one step of a response would have been in clean air."""

import numpy as np

from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Engine
from enose_daemon.types.pattern import Pattern

# A sensor's gain wanders by about this share, and so does the response beneath a step.
GAIN_ERROR = 0.03
_LEVELS = np.linspace(-8, 4, 97)


def increments(pattern: Pattern, engine: Engine) -> list[Pattern]:
    """A pattern for each step from clean air, through the plateaus, to the response."""
    assert pattern.plateaus is not None
    uppers = np.vstack([pattern.plateaus, pattern.response])
    lowers = np.vstack([np.zeros_like(pattern.response), pattern.plateaus])
    steps = _alone(uppers, lowers, engine)
    wander = _alone(uppers, lowers * (1 - GAIN_ERROR), engine) - steps
    noises = np.hypot(wander, 0 if pattern.noise is None else pattern.noise)
    return [Pattern(response=x, noise=noise) for x, noise in zip(steps, noises, strict=True)]


def _alone(uppers: Floats, lowers: Floats, engine: Engine) -> Floats:
    """Where gases compete for the same sites, their uptakes add and their responses do not."""
    plain = uppers - lowers
    if engine.kind != "forward" or not engine.competition:
        return plain
    channels = np.arange(plain.shape[1])
    strongest = np.abs(engine.fingerprints).argmax(axis=0), channels
    heights, _ = height_and_slope(engine.curve, _LEVELS[:, None], engine.bends[strongest])
    uptakes, tops = np.r_[0, np.exp(_LEVELS)], engine.fingerprints[strongest]
    shared = plain.copy()
    for channel in np.flatnonzero(tops):
        curve = np.r_[0, heights[:, channel]]
        upper, lower = (
            np.interp(x[:, channel] / tops[channel], curve, uptakes) for x in (uppers, lowers)
        )
        rose = upper > lower
        shared[rose, channel] = tops[channel] * np.interp((upper - lower)[rose], uptakes, curve)
    return plain + engine.competition * (shared - plain)
