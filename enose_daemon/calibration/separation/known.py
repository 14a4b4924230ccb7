"""What a model or a labelled table knows of each gas by itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from enose_daemon.inference.forward.curves import expected_response
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.model import Model

LEVELS = 20


@dataclass(frozen=True)
class KnownGas:
    analyte: Analyte
    amounts: Floats  # rising
    responses: Floats  # amounts x channels

    @property
    def fingerprint(self) -> Floats:
        return np.ma.masked_invalid(self.responses).mean(axis=0).filled(np.nan)


def gases_alone(analytes: Sequence[Analyte], amounts: Floats, responses: Floats) -> list[KnownGas]:
    """An analyte that only ever came in mixtures is left out."""
    gases = []
    for analyte, column in zip(analytes, amounts.T, strict=True):
        rows = np.flatnonzero((column > 0) & ((amounts > 0).sum(axis=1) == 1))
        rows = rows[np.argsort(column[rows])]
        if len(rows):
            gases.append(KnownGas(analyte, column[rows], responses[rows]))
    return gases


def gases_of(model: Model) -> list[KnownGas]:
    """A forward model's curves, or the examples that a discriminant model remembers."""
    engine = model.engine
    if engine.kind == "forward":
        steps = np.linspace(engine.lows, engine.tops, LEVELS)
        amounts = np.vstack([np.diag(step) for step in steps])
        return gases_alone(model.analytes, amounts, expected_response(engine, amounts))
    if engine.kind == "colocation":  # it has never met a gas alone
        return []
    responses = engine.memory.inputs[:, -len(model.channels) :]
    return gases_alone(model.analytes, engine.memory.amounts, responses)
