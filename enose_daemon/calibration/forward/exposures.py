"""Examples as the fit needs them."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.curves import mixed_heights
from enose_daemon.types.data import Floats, Ints
from enose_daemon.types.forward import ForwardEngine


@dataclass(frozen=True)
class Exposures:
    """Each row has a slot for each of its gases. A dead channel holds 0."""

    responses: Floats  # rows x channels
    live: Floats
    gases: Ints  # rows x slots
    levels: Floats
    used: Floats  # 0 in an empty slot
    membership: Floats  # rows x slots x analytes

    @classmethod
    def of(cls, responses: Floats, amounts: Floats, tops: Floats) -> "Exposures":
        slots = (amounts > 0).sum(axis=1).max(initial=1)
        gases = np.argsort(amounts <= 0, axis=1, kind="stable")[:, :slots]
        shares = np.take_along_axis(amounts / tops, gases, axis=1)
        live, used = np.isfinite(responses), shares > 0
        return cls(
            responses=np.where(live, responses, 0),
            live=live.astype(float),
            gases=gases,
            levels=np.log(np.where(used, shares, 1)),
            used=used.astype(float),
            membership=np.eye(len(tops))[gases] * used[..., None],
        )

    def by_analyte(self, values: Floats) -> Floats:
        """Sum rows x slots x ... into analytes x ..."""
        return np.tensordot(self.membership, values, ([0, 1], [0, 1]))

    def heights(self, engine: ForwardEngine) -> Floats:
        return mixed_heights(engine, self.gases, self.levels, self.used)[0]
