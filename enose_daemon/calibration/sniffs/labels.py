"""What each sniff was of."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from enose_daemon.files.labels import is_clean_air, label_key
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.exposure import Exposure


def sniff_labels(
    paths: Sequence[Path], exposures: Sequence[Exposure]
) -> tuple[tuple[Analyte, ...], Floats]:
    """The analytes, and a row of amounts for each path. A blank's row is all zeros."""
    logged: dict[Path | None, list[Exposure]] = {}
    for exposure in exposures:
        logged.setdefault(exposure.recording and exposure.recording.resolve(), []).append(exposure)
    by_name: dict[str, list[tuple[int, Exposure]]] = {}
    for row, path in enumerate(paths):
        if path.resolve() not in logged:
            raise InputError(
                f"{path}: the exposure log has no row for this sniff. Add one with its path in "
                "`recording`; if it is of clean air, its analyte is `blank`"
            )
        for exposure in logged[path.resolve()]:
            if not is_clean_air(exposure.analyte) and exposure.concentration != 0:
                by_name.setdefault(label_key(exposure.analyte), []).append((row, exposure))
    if not by_name:
        raise InputError(f"{paths[0]}: every sniff is of clean air. Add sniffs of an analyte")
    amounts = np.zeros((len(paths), len(by_name)))
    for column, found in zip(amounts.T, by_name.values(), strict=True):
        for row, exposure in found:
            column[row] = exposure.concentration or 1
    return tuple(_analyte([each for _, each in found]) for found in by_name.values()), amounts


def _analyte(exposures: Sequence[Exposure]) -> Analyte:
    name = exposures[0].analyte
    amounts = [exposure.concentration for exposure in exposures if exposure.concentration]
    if not amounts:
        return Analyte(name=name)
    if len(amounts) < len(exposures):
        bare = next(exposure for exposure in exposures if exposure.concentration is None)
        raise InputError(
            f"{bare.recording}: {name} has no concentration here, but has one in other sniffs. "
            "Give it in all of them, or in none"
        )
    return Analyte(name=name, unit=exposures[0].unit or "ppm", low=min(amounts), high=max(amounts))
