"""Arrays as examples, and a result as amounts."""

import numpy as np

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.examples import Examples


def examples_of(responses, amounts, names=None, unit="ppm", **fields):
    names = names or [f"gas{n}" for n in range(amounts.shape[1])]
    analytes = tuple(
        Analyte(name=name, unit=unit, low=column[column > 0].min(), high=column.max())
        if unit and column.any()
        else Analyte(name=name, unit=unit)
        for name, column in zip(names, amounts.T, strict=True)
    )
    channels = tuple(f"s{n + 1}" for n in range(responses.shape[1]))
    groups = fields.pop("groups", np.arange(len(responses)))
    return Examples(channels, analytes, responses, amounts.astype(float), groups, **fields)


def amounts_in(result):
    return {finding.name: finding.concentration for finding in result.analytes}
