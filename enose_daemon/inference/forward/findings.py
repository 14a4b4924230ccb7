"""A fitted level as an amount with its 90 % interval."""

import math
from typing import NamedTuple

from enose_daemon.inference.forward.library import Library
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import Finding

_Z_90 = 1.645
# Outside its range a whole curve may be off by this share for each level further.
_EXTRAPOLATION = 0.15
_LARGEST_SKEW = 0.15
_WIDEST = 5.0


class Amount(NamedTuple):
    gas: int
    level: float
    variance: float


def finding(library: Library, analyte: Analyte, fitted: Amount) -> Finding:
    """No fit can see the gain that all channels share, so the interval adds it."""
    gas, level, variance = fitted
    if analyte.unit is None:
        return Finding(name=analyte.name)
    engine = library.engine
    outside = max(level, library.lowest[gas] - level, 0)
    unseen = math.hypot(engine.gain_spread[gas], _EXTRAPOLATION * outside)
    variance += (unseen / library.slope_at(gas, level)) ** 2
    # The curve's own height and bend were learned from exposures as noisy as this one.
    variance *= 1 + 2 / (engine.exposures[gas] + 1)
    reach = min(_Z_90 * math.sqrt(variance), _WIDEST)
    amount = engine.tops[gas] * math.exp(level)
    # The mode of the amount lies a little under its median, and has the least relative error.
    likeliest = amount * math.exp(-min(variance, _LARGEST_SKEW))
    over_range = bool(level > library.blur[gas])
    return Finding(
        name=analyte.name,
        concentration=max(likeliest, engine.tops[gas]) if over_range else likeliest,
        unit=analyte.unit,
        low=amount * math.exp(-reach),
        high=amount * math.exp(reach),
        over_range=over_range or None,
    )
