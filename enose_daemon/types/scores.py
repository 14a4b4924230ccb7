"""How well a model did on examples that it was not fitted to."""

from enose_daemon.types.data import Record


class AnalyteScore(Record):
    """Shares are of the `count` examples that hold the analyte; None where there is no case."""

    name: str
    count: int
    found: float | None = None  # it was named
    right: float | None = None  # it was named, and its amount is within 50 %
    false: int = 0  # examples without it in which it was named
    median_error: float | None = None  # |reading - truth| / truth, where it was named
    mean_error: float | None = None  # |reading - truth| in its unit, over all examples


class Confusion(Record):
    """`count` examples of `truth` were read as `found`.

    Each is analytes joined by " + ", `in doubt`, or a status: `none`, `unknown` or `invalid`.
    """

    truth: str
    found: str
    count: int


class ReplayScores(Record):
    """What the whole pipeline made of a calibration's own recordings, in counts."""

    exposures: int  # those that could be held out
    noticed: int  # read as some gas when they ended
    named: int
    measured: int  # named, with each amount within 50 %
    false_events: int
    delay: float | None  # the median seconds from the start of an exposure to its event


class Scores(Record):
    """`accuracy` is the share with exactly the right analytes, each amount within 50 %."""

    count: int
    accuracy: float
    named: float = 0.0  # the share with exactly the right analytes, whatever the amounts
    unknown: float = 0.0  # the share called unknown
    doubted: float = 0.0  # the part of that which had candidates
    guessed: float | None = None  # the share named rightly, or in doubt with the truth first
    coverage: float | None = None  # the share of 90 % intervals that held the truth
    analytes: tuple[AnalyteScore, ...] = ()
    clean_air: AnalyteScore | None = None  # its `false` counts gas that read as clean air
    confusion: tuple[Confusion, ...] = ()  # commonest first; right answers are there too
    # Only calibration's own scores have these.
    method: str | None = None  # the method that won
    validation: str | None = None  # how examples were held out, in words
    replay: ReplayScores | None = None
    interval: tuple[float, float] | None = None  # holds the accuracy on new data 9 times in 10
    candidates: dict[str, float] = {}  # noqa: RUF012 - each method's, on the folds that it ran
