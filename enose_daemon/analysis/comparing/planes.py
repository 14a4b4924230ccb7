"""The examples as each projection lays them out in a plane."""

from typing import NamedTuple

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from enose_daemon.calibration.projections.methods import projections
from enose_daemon.calibration.validation.folds import folds
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.examples import Examples


class Planes(NamedTuple):
    """A supervised projection flatters the rows it was fitted to, so some are `held_out`."""

    points: dict[str, Floats]  # by method: examples x 2
    classes: list[str]
    labels: Ints
    held_out: Bools


def project_examples(examples: Examples) -> Planes:
    sets, labels = np.unique(examples.amounts > 0, axis=0, return_inverse=True)
    names = np.array([analyte.name for analyte in examples.analytes])
    train = folds(examples)[0].train
    rows = examples.responses
    if examples.histories is not None:
        rows = np.hstack([examples.histories.reshape(len(rows), -1), rows])
    prepare = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    rows = prepare.fit(rows[train]).transform(rows)
    points = {}
    for method, projection in projections(min(2, *rows[train].shape)).items():
        found = projection.fit(rows[train], labels[train]).transform(rows)
        # Two classes, or one channel, give a single direction.
        points[method] = np.pad(found, ((0, 0), (0, 2 - found.shape[1])))
    classes = [" + ".join(names[present]) or "none" for present in sets]
    return Planes(points, classes, labels, ~np.isin(np.arange(len(rows)), train))
