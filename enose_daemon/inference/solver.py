"""The one door to both engines: patterns in, results out."""

from collections.abc import Sequence

from enose_daemon.inference.discriminant.solver import DiscriminantSolver
from enose_daemon.inference.forward.solver import ForwardSolver
from enose_daemon.inference.thinning import thinned
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.model import Engine
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result


class Solver:
    def __init__(self, analytes: Sequence[Analyte], engine: Engine) -> None:
        self._analytes = analytes
        self._solver = (
            ForwardSolver(analytes, engine)
            if engine.kind == "forward"
            else DiscriminantSolver(analytes, engine)
        )

    def solve(self, patterns: Sequence[Pattern]) -> list[Result]:
        """One result for each pattern. None depends on the others."""
        pairs = zip(self._solver.solve(patterns), patterns, strict=True)
        return [thinned(result, pattern.share, self._analytes) for result, pattern in pairs]
