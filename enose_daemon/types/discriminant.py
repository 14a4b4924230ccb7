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
    """The mean of the `values` of the `count` nearest `points`."""

    kind: Literal["neighbours"] = "neighbours"
    points: Floats
    values: Floats
    count: int


class KernelSum(Record):
    """exp(-gamma |x - point|^power) @ weights."""

    kind: Literal["kernel"] = "kernel"
    points: Floats
    weights: Floats
    gamma: float
    power: Literal[1, 2] = 2


class Softmax(Record):
    """Scores as probabilities: each in proportion to exp(sharpness x)."""

    kind: Literal["softmax"] = "softmax"
    sharpness: float = 1.0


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
    | Softmax
    | Join,
    Field(discriminator="kind"),
]
Chain = tuple[Step, ...]
Join.model_rebuild()


class Filler(Record):
    """How channels move together: (x - centre) / scale is `loadings` @ factors, plus noise."""

    centre: Floats
    scale: Floats
    loadings: Floats  # channels x factors
    noise: float  # standard deviation


class Memory(Record):
    """A bounded sample of the calibration's examples, to compare with and to extend the model."""

    kind: Literal["steady", "sniff", "tracking"]
    inputs: Floats
    amounts: Floats
    ages: Floats | None


class DiscriminantEngine(Record):
    """Each chain starts from a pattern's `frames`: its history, then its response, end to end."""

    kind: Literal["discriminant"] = "discriminant"
    method: str = ""  # the method that was fitted
    frames: int
    filler: Filler
    memory: Memory
    # Ends in a score for each row of `classes`, which says what analytes that class holds.
    # With no `classes`, it ends in a score for each analyte, which is positive when it is there.
    classifier: Chain
    classes: Bools | None
    # Where this is set the scores are probabilities, and a class is named only if it has so much.
    confidence: float | None = None
    regressor: Chain  # ends in the logarithm of each analyte's amount
    # A 90 % interval is the logarithm, give or take this. Rows: alone, and in a mixture.
    spreads: Floats
    # A pattern is unknown when `novelty` puts it over `reach` from every remembered example.
    novelty: Chain
    reach: float
    # Out to this distance such a pattern is a calibrated gas in doubt, and no stranger.
    doubtful_reach: float = 0.0
    usual_distance: float | None = None  # that of a result whose `misfit` is 1
    quiet: float  # a response of less strength than this is clean air
    time_constants: Floats | None = None  # of each channel, in seconds
