"""How a whole sniff becomes one pattern."""

from typing import Literal

from enose_daemon.types.data import Bools, Floats, Record

# The rows of a sniff's history. All but the baseline are changes from it, and those of a
# stage that the device lacks are zero.
BASELINE = slice(0, 1)
STABILISE = slice(1, 5)
EXPOSE = slice(5, 17)
PURGE = slice(17, 25)
QUANTILES = slice(25, 30)
HISTORY_ROWS = 30


class SniffSettings(Record):
    """Each stage's usual length in seconds, which is 0 for a stage that the sniffs lack.

    Raw values become levels, `asinh(value / knee)`: logarithmic above a channel's knee and linear
    below it. A change of level is therefore dR/R0 for a film, and its logarithm for a metal oxide.
    """

    kind: Literal["sniff"] = "sniff"
    stabilise: float
    expose: float
    purge: float
    shortest: float  # the shortest exposure that calibration saw
    knees: Floats
    usual: Floats  # raw values at the start of a sniff, from which baselines are counted
    restless: Bools  # channels that moved in every calibration sniff, so that stillness is a fault

    @property
    def staged(self) -> bool:
        return self.stabilise > 0 or self.purge > 0
