"""The prior of a gas's level: flat over its calibrated range, with heavy tails."""

import numpy as np

from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

# Powers of the tails. The upper is the heavier, since leaks do not stop at a calibrated range.
_BELOW = 1.5
_ABOVE = 1.0


class LevelPrior:
    """For an array of gases. Levels have its shape, or more axes in front."""

    def __init__(self, library: Library, gases: Ints) -> None:
        self._lowest = library.lowest[gases]
        self._blur = 2 * library.blur[gases] ** 2

    def cost(self, levels: Floats) -> Floats:
        """Minus the log of the density, over the density within the range."""
        outside, tail = self._outside(levels)
        return tail * np.log1p(outside * outside / self._blur)

    def spring(self, levels: Floats) -> tuple[Floats, Floats]:
        """The stiffness and the stretch of a spring that pulls as the prior does."""
        outside, tail = self._outside(levels)
        return 2 * tail * (outside != 0) / (self._blur + outside * outside), outside

    def _outside(self, levels: Floats) -> tuple[Floats, Floats]:
        outside = levels - np.minimum(np.maximum(levels, self._lowest), 0)
        return outside, np.where(outside > 0, _ABOVE, _BELOW)
