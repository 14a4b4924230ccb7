"""The discriminant engine's parameters: features, a classifier and regressors, as arrays.

A chain of steps maps rows of features to rows of features, scores or amounts.
"""

from typing import Annotated, Literal

from pydantic import Field

from enose_daemon.types.data import Bools, Floats, Ints, Record


class Scale(Record):
    """(x - centre) / scale."""

    kind: Literal["scale"] = "scale"
    centre: Floats
    scale: Floats


class Affine(Record):
    """x @ weights + offset."""

    kind: Literal["affine"] = "affine"
    weights: Floats
    offset: Floats


class Select(Record):
    kind: Literal["select"] = "select"
    columns: Ints


class Power(Record):
    """The Yeo-Johnson transform."""

    kind: Literal["power"] = "power"
    exponents: Floats


class Compress(Record):
    """asinh(x): linear near zero, and a logarithm of either sign far from it."""

    kind: Literal["compress"] = "compress"


class Normalize(Record):
    """Each row at unit length."""

    kind: Literal["normalize"] = "normalize"


class LogLength(Record):
    """The logarithm of each row's length: what `Normalize` takes away."""

    kind: Literal["log length"] = "log length"


class Blend(Record):
    """Sums of a row's frames, channel by channel. `weights` has a row for each sum."""

    kind: Literal["blend"] = "blend"
    weights: Floats


class Neighbours(Record):
    """The mean of the `values` of the `count` nearest `points`, by 1 / distance if `weighted`."""

    kind: Literal["neighbours"] = "neighbours"
    points: Floats
    values: Floats
    count: int
    weighted: bool = False


class KernelSum(Record):
    """exp(-gamma |x - point|^2) @ weights."""

    kind: Literal["kernel"] = "kernel"
    points: Floats
    weights: Floats
    gamma: float


class Join(Record):
    """The outputs of several chains, side by side."""

    kind: Literal["join"] = "join"
    chains: "tuple[Chain, ...]"


Step = Annotated[
    Scale
    | Affine
    | Select
    | Power
    | Compress
    | Normalize
    | LogLength
    | Blend
    | Neighbours
    | KernelSum
    | Join,
    Field(discriminator="kind"),
]
Chain = tuple[Step, ...]
Join.model_rebuild()


class Filler(Record):
    """How channels move together: (x - centre) / scale is `loadings` @ factors, plus noise."""

    centre: Floats
    scale: Floats
    loadings: Floats  # channels x factors, in units of the noise's standard deviation below
    noise: float


class Regressor(Record):
    """One analyte's amount. Its 90 % interval is `amount * (1 + spread)^+-1`, widened by `floor`."""

    chain: Chain
    logarithmic: bool
    spread: float = 0.5
    floor: float = 0.0


class Memory(Record):
    """A bounded sample of the calibration's examples, to compare with and to extend the model."""

    inputs: Floats
    amounts: Floats
    groups: Ints


class Novelty(Record):
    """A pattern is unknown when `chain` puts it further than `limit` from every remembered one."""

    chain: Chain
    limit: float


class DiscriminantEngine(Record):
    """Inputs are a pattern's last `frames - 1` rows of history and its response, end to end."""

    kind: Literal["discriminant"] = "discriminant"
    method: str = ""  # the candidate that was fitted
    frames: int
    filler: Filler
    classifier: Chain  # ends in a score for each class
    classes: Bools  # classes x analytes: which analytes each class holds
    regressors: tuple[Regressor | None, ...]  # None for an analyte with no amounts
    novelty: Novelty
    memory: Memory
    quiet: float  # a response smaller than this, in the filler's scale, is clean air
