"""The discriminant engine's parameters: features, a classifier and regressors, as arrays."""

from typing import Literal

from enose_daemon.types.data import Record


class DiscriminantEngine(Record):
    kind: Literal["discriminant"] = "discriminant"
