import numpy as np
import pytest

from enose_daemon.calibration.choice import choose_engine
from enose_daemon.calibration.extension import extend_engine
from enose_daemon.inference.solver import Solver
from enose_daemon.stream.tracking import window_means
from enose_daemon.types.discriminant import Affine
from enose_daemon.types.model import Model
from enose_daemon.types.pattern import Pattern
from enose_sim import FilmArray
from enose_sim.films import Films
from tests.calibration.discriminant.bench import scored
from tests.examples import examples_of

ARRAY = FilmArray(8, 2, time_constant=40, drift=0, humidity=0, temperature=0)
HIGHS = np.array([gas.high for gas in ARRAY.gases])
EDGES = np.array([32.0, 16, 8, 4, 2, 0])
HOLD = 40


def hurried(changes, seed, array=ARRAY):
    """The air changes every time constant, so the films never settle."""
    rng = np.random.default_rng(seed)
    levels = rng.uniform(0.3, 1, (changes, 2)) * HIGHS * (rng.random((changes, 2)) < 0.55)
    air = np.repeat(levels, HOLD, axis=0)
    times = np.arange(len(air), dtype=float)
    responses = Films(array, seed).sample(times, air).values / array.resistance - 1
    frames = window_means(times, responses, EDGES, times[HOLD::2])
    return examples_of(
        frames[:, -1],
        air[HOLD - 1 : -1 : 2],
        array.names,
        histories=frames[:, :-1],
        kind="tracking",
        groups=np.arange(len(frames)) // 100,
    )


@pytest.fixture(scope="module")
def choice():
    return choose_engine(hurried(60, seed=0))


def test_gases_are_read_before_the_films_settle(choice):
    scores = scored(choice, hurried(40, seed=1))
    assert choice.scores.method == "tracking kernel"
    assert scores.accuracy > 0.85
    assert scores.unknown < 0.02


def test_lasting_clean_air_is_none_though_the_bench_had_none(choice):
    frames = ARRAY.noise * np.random.default_rng(0).normal(size=(50, len(EDGES) - 1, 8))
    patterns = [Pattern(response=rows[-1], history=rows[:-1]) for rows in frames]
    assert {r.status for r in Solver(choice.analytes, choice.engine).solve(patterns)} == {"none"}


def test_a_lasting_gas_is_still_read(choice):
    patterns = [Pattern(response=row) for row in ARRAY.steady(0.6 * np.diag(HIGHS))]
    results = Solver(choice.analytes, choice.engine).solve(patterns)
    assert [[f.name for f in r.analytes] for r in results] == [[name] for name in ARRAY.names]


@pytest.mark.parametrize("times", [3, 10, 40])
def test_a_gross_leak_is_over_range_or_unknown(choice, times):
    patterns = [Pattern(response=row) for row in ARRAY.steady(times * np.diag(HIGHS))]
    for result in Solver(choice.analytes, choice.engine).solve(patterns):
        assert result.status == "unknown" or result.analytes[0].over_range


def test_a_channel_can_fail_after_calibration(choice):
    later = hurried(40, seed=1)
    later.responses[:, 3] = later.histories[:, :, 3] = np.nan
    assert scored(choice, later).accuracy > 0.8


def test_a_short_run_brings_the_model_to_a_second_unit(choice):
    other = ARRAY.another_unit(spread=0.5)
    model = Model(channels=ARRAY.channels, analytes=choice.analytes, engine=choice.engine)
    extended, later = extend_engine(model, hurried(12, 2, other)), hurried(40, 1, other)
    assert scored(extended, later).accuracy > max(0.75, scored(choice, later).accuracy)


def test_a_strong_response_that_lasts_is_not_clean_air_whatever_the_classifier_says(choice):
    silent = Affine(weights=np.zeros((2, 2)), offset=-np.ones(2))
    update = {"classifier": (*choice.engine.classifier, silent), "reach": 1e9}
    solver = Solver(choice.analytes, choice.engine.model_copy(update=update))
    (strong,) = ARRAY.steady(HIGHS[None])
    falling = Pattern(response=strong, history=np.tile(1.2 * strong, (len(EDGES) - 2, 1)))
    results = solver.solve([Pattern(response=strong), falling])
    assert [result.status for result in results] == ["unknown", "none"]
