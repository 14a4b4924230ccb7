"""A gas or an odour that a model knows."""

from enose_daemon.types.data import Record


class Analyte(Record):
    """`low` to `high` is the calibrated range. With no `unit`, it is named and not measured."""

    name: str
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    detection_limit: float | None = None
