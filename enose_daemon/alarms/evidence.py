"""What a result says about the air, and what it leaves open."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from enose_daemon.types.reasons import Reason
from enose_daemon.types.result import Result

# Reasons for no reading that are part of an instrument's normal work.
_PLANNED = {Reason.WARM_UP, Reason.FIRST_SNIFF, Reason.REFERENCE_AIR, Reason.PURGE, Reason.SETTLING}


class Evidence(NamedTuple):
    """What alarms are judged by. While a zero is due, that is more than is published."""

    result: Result  # against the adaptive baseline
    hidden: Mapping[str, float] = {}  # the most of each analyte that it could have missed
    strength: float = 0.0  # the size of the response


def is_complete(result: Result) -> bool:
    """Whether the result accounts for all of the response. Only such a one may end an alarm."""
    if result.status == "identified":
        return not any(
            found.over_range or not math.isfinite(found.concentration or 0)
            for found in result.analytes
        )
    return result.status == "none"


def amount_in(result: Result, analyte: str, unit: str | None, calibrated: bool) -> float | None:
    """The analyte's concentration, or None if the result does not tell.

    A model that is no longer `calibrated` for it tells only by reading clean air.
    """
    # An analyte that is not named counts at the most that any likely candidate has of it.
    suspects = sorted(result.suspects, key=lambda found: -(found.concentration or 0.0))
    for found in (*result.analytes, *suspects):
        if found.name == analyte:
            amount = found.concentration
            usable = found.unit == unit and amount is not None and math.isfinite(amount)
            return amount if usable else None
    absent = result.status == "none" or (calibrated and is_complete(result))
    return 0.0 if absent else None


def is_stranger(result: Result) -> bool:
    """Whether no limit can judge the gas. Limits can judge a doubt between gases with amounts."""
    if not result.in_doubt:
        return result.status == "unknown"
    findings = [found for each in result.candidates or () for found in each.analytes]
    return not result.suspects or any(found.concentration is None for found in findings)


def is_planned_pause(result: Result) -> bool:
    return result.status == "invalid" and result.reason in _PLANNED
