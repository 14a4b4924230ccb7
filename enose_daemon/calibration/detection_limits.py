"""The least amount of each gas that the whole pipeline notices nine times in ten.

Trial exposures are laid over clean air with the calibrated noise and drift, and go through the
stream and the solver. Below the weakest calibrated exposures, a response is taken to shrink in
proportion. Sensors that saturate do better than that, so the limit errs high for them.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from enose_daemon.inference.solver import Solver
from enose_daemon.pipeline import results_of
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.stream.kinetics import rise
from enose_daemon.stream.level import scale_of
from enose_daemon.stream.noise import SIGNIFICANT, NoiseModel
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import Reading
from enose_daemon.stream.ring import HOP, WINDOW
from enose_daemon.stream.sensors import SETTLING_TIME_CONSTANTS
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.stream import StreamSettings
from enose_drivers.block import Block

TRIALS, MOST_MISSES = 10, 1
SOLVED_READINGS = 4  # of each trial, spread over it
LADDER_STEP = 2**0.5
# The exposures within this factor of the weakest one show the response to a small amount.
WEAK_FACTOR = 2.0


def with_detection_limits(model: Model, examples: Examples) -> Model:
    """An analyte that `examples` lack keeps the limit that it has.

    So does every analyte of a tracking model, which reads the course of a real response and no
    simulated one. Its limits are those of its held-out exposures.
    """
    settings = model.stream
    assert isinstance(settings, StreamSettings)
    if settings.tracking:
        return model
    trials = _Trials(model, settings)
    given = {analyte.name.casefold(): column for column, analyte in enumerate(examples.analytes)}
    analytes: list[Analyte] = []
    for row, analyte in enumerate(model.analytes):
        column = given.get(analyte.name.casefold())
        if (
            analyte.unit
            and analyte.high
            and column is not None
            and examples.amounts[:, column].any()
        ):
            slope = _weak_response(examples, column, settings.gases[row] / analyte.high)
            limit = trials.least_noticed(row, slope, analyte.high)
            analyte = analyte.model_copy(update={"detection_limit": limit})
        analytes.append(analyte)
    return model.model_copy(update={"analytes": tuple(analytes)})


def _weak_response(examples: Examples, column: int, otherwise: Floats) -> Floats:
    """The response for each unit of a gas, from its weakest exposures alone."""
    amounts = examples.amounts[:, column]
    alone = (amounts > 0) & ((examples.amounts > 0).sum(axis=1) == 1)
    if not alone.any():
        return otherwise
    weak = alone & (amounts <= WEAK_FACTOR * amounts[alone].min())
    slopes = np.ma.masked_invalid(examples.responses[weak]).sum(axis=0) / amounts[weak].sum()
    return slopes.filled(0.0)


class _Trials:
    """Streams that have warmed up in simulated clean air, each about to meet a gas."""

    def __init__(self, model: Model, settings: StreamSettings) -> None:
        self._model, self._settings, period = model, settings, settings.step
        self._solver = Solver(model.analytes, model.engine)
        level = settings.clean_air.level if settings.clean_air else np.ones(len(settings.noise))
        self._level = np.where(np.isfinite(level), level, 1.0)
        seconds = SETTLING_TIME_CONSTANTS * float(np.median(settings.time_constants))
        self._length = int(np.clip(seconds / period + WINDOW, HOP // 2, 2 * HOP))
        self._starts = list(self._warmed_up(period))
        covariance = np.diag(settings.noise**2) / WINDOW + settings.wander
        self._noise = NoiseModel(covariance, np.ones(len(level), np.bool_), settings.gases)

    def least_noticed(self, row: int, slope: Floats, top: float) -> float:
        """Go up a ladder of amounts, from the least that the stream could detect."""
        amount = min(SIGNIFICANT / np.linalg.norm(self._noise.whiten(slope)).clip(1e-300), top)
        amount = max(amount, top * 1e-4)
        while amount < top and not self._is_noticed(row, amount * slope):
            amount *= LADDER_STEP
        return float(f"{min(amount, top):.3g}")

    def _is_noticed(self, row: int, response: Floats) -> bool:
        misses, scale = 0, scale_of(self._level, self._settings.response)
        for state, air in self._starts:
            shares = rise(air.times[:, None] - air.times[0], self._settings.time_constants[row])
            exposed = replace(air, values=air.values + shares * response * scale)
            outputs = open_stream(self._model, state).push(exposed)
            readings = [each for each in outputs if isinstance(each, Reading)]
            some = readings[:: -(len(readings) // SOLVED_READINGS + 1)]
            misses += all(x and x.status == "none" for x in results_of(some, self._solver))
            if misses > MOST_MISSES:
                return False
        return True

    def _warmed_up(self, period: float) -> Iterator[tuple[dict[str, Any], Block]]:
        """Saved streams, each at another place in its hop, and the clean air that comes next."""
        settings, rng = self._settings, np.random.default_rng(0)
        spacing = self._length + 7
        count = 2 * HOP + (TRIALS + 1) * spacing
        walk = settings.drift * period / settings.drift_seconds
        steps = rng.multivariate_normal(np.zeros(len(walk)), walk, count, check_valid="ignore")
        responses = steps.cumsum(axis=0) + settings.noise * rng.normal(size=steps.shape)
        values = self._level + responses * scale_of(self._level, settings.response)
        air = Block(period * np.arange(count, dtype=np.float64), values)
        stream, done = open_stream(self._model, first_air=FirstAir(Start.DECLARED_CLEAN)), 0
        for start in range(2 * HOP, 2 * HOP + TRIALS * spacing, spacing):
            stream.push(air[done:start])
            yield stream.save(), air[start : start + self._length]
            done = start
