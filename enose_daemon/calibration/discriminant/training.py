"""Examples as the matrix that estimators are fitted to."""

from dataclasses import dataclass

import numpy as np

from enose_daemon.calibration.discriminant.filler import fit_filler
from enose_daemon.inference.discriminant.filling import fill
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.discriminant import Filler
from enose_daemon.types.examples import Examples


@dataclass(frozen=True)
class Training:
    examples: Examples
    filler: Filler
    inputs: Floats  # a row for each example: its frames end to end, with no gaps
    classes: Bools  # classes x analytes: each set of analytes that occurs
    labels: Ints  # the class of each example

    @classmethod
    def of(cls, examples: Examples, history: bool = False) -> "Training":
        frames = examples.responses[:, None]
        if history and examples.histories is not None:
            frames = np.concatenate([examples.histories, frames], axis=1)
        filler = fit_filler(frames.reshape(-1, frames.shape[-1]))
        inputs = fill(filler, frames).reshape(len(frames), -1)
        classes, labels = np.unique(examples.amounts > 0, axis=0, return_inverse=True)
        return cls(examples, filler, inputs, classes, labels)

    @property
    def frames(self) -> int:
        return self.inputs.shape[1] // len(self.filler.scale)

    def sample(self, most: int) -> Ints:
        return balanced_rows(self.labels, most)


def balanced_rows(labels: Ints, most: int) -> Ints:
    """At most so many rows, in their order, taken from the largest classes last."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    ordered = labels[by_class]
    turn = np.arange(len(ordered)) - np.searchsorted(ordered, ordered)
    return np.sort(by_class[np.argsort(turn, kind="stable")[:most]])
