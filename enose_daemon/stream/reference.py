"""What air from a filter says about the baseline."""

import numpy as np

from enose_daemon.stream.yardstick import Yardstick
from enose_daemon.types.data import Bools, Floats

# The share of a response, in whitened length, that the known gases must leave unexplained at most.
WORST_MISFIT = 0.6


def baseline_error(response: Floats, removed: Bools, yardstick: Yardstick) -> Floats | None:
    """The part of the response in filtered air that is the baseline's own error.

    That is only what looks like a gas that the filter removes. Anything else may have come
    through it, and gives None.
    """
    white = yardstick.whiten(response)
    if not yardstick.either_way(response):
        return np.zeros_like(response)
    # Fingerprints are alike, so one at a time: a joint fit would spread a gas over its neighbours.
    gas = int(np.abs(white @ yardstick.directions).argmax())
    along = white @ yardstick.directions[:, gas]
    if not removed[gas] or white @ white - along**2 > WORST_MISFIT**2 * (white @ white):
        return None
    return np.where(yardstick.usable & np.isfinite(response), response, 0)
