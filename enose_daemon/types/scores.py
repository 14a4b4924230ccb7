"""How well a model did on examples that it was not fitted to."""

from enose_daemon.types.data import Record


class Scores(Record):
    """`accuracy` is the share with exactly the right analytes, each amount within 50 %."""

    count: int
    accuracy: float
