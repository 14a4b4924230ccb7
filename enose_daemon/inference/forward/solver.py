"""From patterns to results with the forward engine."""

import math
from collections.abc import Sequence

import numpy as np

from enose_daemon.inference.forward.batch import gather
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.refinement import Fit, best_fit
from enose_daemon.inference.forward.screening import shortlist
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.forward import ForwardEngine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import CLEAN_AIR, Finding, Result, invalid

_BATCH = 16
_Z_90 = 1.645


class ForwardSolver:
    def __init__(self, analytes: Sequence[Analyte], engine: ForwardEngine) -> None:
        self._analytes = analytes
        self._library = Library(engine)

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        batches = (patterns[start : start + _BATCH] for start in range(0, len(patterns), _BATCH))
        return [result for batch in batches for result in self._solve_batch(batch)]

    def _solve_batch(self, patterns: Sequence[Pattern]) -> list[Result]:
        library = self._library
        batch = gather(library, patterns)
        fit = best_fit(library, batch, *shortlist(library, batch))
        results = []
        for row, pattern in enumerate(patterns):
            findings, live = self._findings(fit, row), batch.live[row].sum()
            if pattern.off_scale:
                result = Result(status="unknown", analytes=findings, reason="off scale")
            elif 2 * live < batch.live.shape[1]:
                result = invalid("most channels have no value")
            elif live - fit.trust[row].sum() > live / 10 + 0.5:
                result = Result(status="unknown", reason="no calibrated mixture fits")
            else:
                result = Result(status="identified", analytes=findings) if findings else CLEAN_AIR
            results.append(result)
        return results

    def _findings(self, fit: Fit, row: int) -> tuple[Finding, ...]:
        library, engine = self._library, self._library.engine
        findings = []
        for gas, level, variance in zip(
            fit.gases[row], fit.levels[row], fit.level_variances[row], strict=True
        ):
            if gas == library.count:
                break
            analyte = self._analytes[gas]
            if analyte.unit is None:
                findings.append(Finding(name=analyte.name))
                continue
            reach = _Z_90 * np.sqrt(variance + (engine.gain_spread[gas] / library.slopes[gas]) ** 2)
            amount = engine.tops[gas] * math.exp(level)
            findings.append(
                Finding(
                    name=analyte.name,
                    concentration=amount,
                    unit=analyte.unit,
                    low=amount * math.exp(-reach),
                    high=amount * math.exp(reach),
                    over_range=bool(level > reach) or None,
                )
            )
        return tuple(findings)
