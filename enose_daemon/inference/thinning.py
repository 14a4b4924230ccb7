"""A result for air that holds only a share of the gases that were measured."""

from collections.abc import Sequence

from enose_daemon.types.analyte import Analyte
from enose_daemon.types.result import CLEAN_AIR, Finding, Result


def thinned(result: Result, share: float, analytes: Sequence[Analyte]) -> Result:
    """`share` is of the response. Sensors saturate, so the amounts err high."""
    if share == 1 or result.status == "invalid":
        return result
    if share == 0:
        return CLEAN_AIR
    limits = {analyte.name: analyte.detection_limit or 0.0 for analyte in analytes}
    result = result.with_findings(lambda finding: _scaled(finding, share))
    left = tuple(
        each
        for each in result.analytes
        if each.concentration is None or each.concentration >= limits[each.name]
    )
    if not left and result.status != "unknown":
        return CLEAN_AIR
    return result.model_copy(update={"analytes": left})


def _scaled(finding: Finding, share: float) -> Finding:
    # Beyond the range, the response says little of the amount.
    if finding.over_range:
        return finding
    factors = {"concentration": share, "low": share**2, "high": share}
    amounts = {key: getattr(finding, key) for key in factors}
    return finding.model_copy(
        update={key: amount * factors[key] for key, amount in amounts.items() if amount is not None}
    )
