"""How far the correction for temperature and humidity can be trusted."""

import numpy as np

from enose_daemon.stream.yardstick import Yardstick
from enose_daemon.types.data import Floats

# As a share of the correction. A bench's climate changes slowly, so drift blurs the slopes.
SLOPE_ERROR = 0.3


def climate_error(correction: Floats, plain: Yardstick) -> Floats:
    """Each channel's own standard deviation after this correction."""
    return SLOPE_ERROR * np.hypot(correction, plain.typical(correction))


def allowing_for_climate(correction: Floats, plain: Yardstick) -> Yardstick:
    """Films and the climate's sensors lag differently, so all of it may be early or late, too."""
    extra = np.outer(correction, correction) + np.diag(climate_error(correction, plain) ** 2)
    return Yardstick(plain.covariance + extra, plain.usable, plain.gases)
