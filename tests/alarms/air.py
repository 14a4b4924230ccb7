"""Analytes and results for tests of what comes after inference."""

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import Candidate, Finding, Result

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


def in_doubt(*readings, status="unknown"):
    """Each reading is a probability and a result. With `identified`, the first is also named."""
    candidates = [Candidate(probability=p, analytes=each.analytes) for p, each in readings]
    analytes = candidates[0].analytes if status == "identified" else ()
    return Result(status=status, analytes=analytes, candidates=candidates)


def ammonia(amount, **more):
    return gas("ammonia", amount, **more)
