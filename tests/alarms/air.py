"""Analytes and results for tests of what comes after inference."""

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import Finding, Result

ANALYTES = (
    Analyte(name="ammonia", unit="ppm", low=5, high=100, detection_limit=2),
    Analyte(name="ethanol", unit="ppm", low=10, high=500, detection_limit=5),
    Analyte(name="smoke"),
)
UNKNOWN = Result(status="unknown", nearest="ethanol")


def gas(name, amount, **more):
    interval = {"low": 0.8 * amount, "high": 1.25 * amount}
    found = Finding(name=name, concentration=amount, unit="ppm", **interval, **more)
    return Result(status="identified", analytes=(found,))


def ammonia(amount, **more):
    return gas("ammonia", amount, **more)
