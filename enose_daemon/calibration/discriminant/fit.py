"""Fitting one discriminant engine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose_daemon.calibration.discriminant.export import export
from enose_daemon.calibration.discriminant.filler import fit_filler
from enose_daemon.inference.discriminant.filling import fill
from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import (
    Affine,
    DiscriminantEngine,
    Memory,
    Novelty,
    Regressor,
    Select,
)
from enose_daemon.types.examples import Examples

MOST_REMEMBERED = 1500


@dataclass(frozen=True)
class Recipe:
    """`classifier` is an unfitted scikit-learn estimator that `export` knows.

    It sees each response, or with `history`, the rows of history and the response end to end.
    """

    classifier: Any
    history: bool = False

    def fit(self, examples: Examples) -> DiscriminantEngine:
        frames = examples.responses[:, None]
        if self.history and examples.histories is not None:
            frames = np.concatenate([examples.histories, frames], axis=1)
        filler = fit_filler(frames.reshape(-1, frames.shape[-1]))
        inputs = fill(filler, frames).reshape(len(frames), -1)
        classes, labels = np.unique(examples.amounts > 0, axis=0, return_inverse=True)
        only_class = (Select(columns=np.array([0])),)
        kept = np.unique(np.linspace(0, len(inputs) - 1, MOST_REMEMBERED).astype(int))
        return DiscriminantEngine(
            frames=frames.shape[1],
            filler=filler,
            classifier=(
                export(clone(self.classifier).fit(inputs, labels))
                if len(classes) > 1
                else only_class
            ),
            classes=classes,
            regressors=tuple(
                None if analyte.unit is None else _regressor(inputs, amounts)
                for analyte, amounts in zip(examples.analytes, examples.amounts.T, strict=True)
            ),
            novelty=Novelty(chain=export(StandardScaler().fit(inputs)), limit=np.inf),
            memory=Memory(
                inputs=inputs[kept], amounts=examples.amounts[kept], groups=examples.groups[kept]
            ),
            quiet=0.0,
        )


def _regressor(inputs: Floats, amounts: Floats) -> Regressor:
    rows, target = inputs[amounts > 0], np.log(amounts[amounts > 0])
    if len(rows) < 2:
        chain = (Affine(weights=np.zeros((rows.shape[1], 1)), offset=target),)
        return Regressor(chain=chain, logarithmic=True)
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 3, 4))).fit(rows, target)
    return Regressor(chain=export(model), logarithmic=True)
