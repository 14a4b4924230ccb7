import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from enose_daemon.calibration.forward.fit import fit_forward
from enose_daemon.inference.kinetics import mean_rise
from enose_daemon.inference.solver import Solver
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Finding
from tests.examples import amounts_in, examples_of
from tests.inference.forward.bench import bench


@pytest.mark.parametrize(("size", "least"), [(0, 1), (1, 0.99), (2, 0.95), (3, 0.9)])
def test_mixtures_are_named_and_measured(size, least):
    assert bench().scores(bench().mixtures(100, size)).accuracy >= least


def test_four_gases_out_of_thirty():
    rig = bench(64, 30, 0, pairs=30, repeats=1, scatter=0.03)
    assert rig.scores(rig.mixtures(40, 4)).accuracy >= 0.9


def test_competing_gases_gain_no_ghost_when_calibration_saw_no_mixture():
    rig = bench(pairs=0, scatter=0.01)
    assert rig.scores(rig.mixtures(100, 2)).accuracy >= 0.97


@pytest.mark.parametrize("size", [1, 2])
def test_intervals_hold_about_nine_times_in_ten(size):
    rig = bench(repeats=6, pairs=30, scatter=0.25)
    assert 0.84 <= rig.scores(rig.mixtures(300, size)).coverage <= 0.97


def test_a_result_does_not_depend_on_its_batch():
    rig = bench()
    responses = rig.responses(np.vstack([rig.mixtures(11, 2), rig.tops]))
    for row, together in zip(responses, rig.read(responses), strict=True):
        (alone,) = rig.read([row])
        assert alone.status == together.status
        assert amounts_in(alone) == pytest.approx(amounts_in(together), rel=1e-9)


def test_no_patterns_give_no_results():
    assert bench().read([]) == []


@pytest.mark.parametrize("noise", [0, 2e-5, 1e-2])
def test_a_response_of_nothing_is_clean_air(noise):
    assert bench().read(np.zeros((1, 24)), noise=np.full(24, noise))[0].status == "none"


def test_a_patterns_own_noise_widens_the_interval():
    rig = bench()
    response = rig.responses(rig.tops[0] / 2)
    quiet, loud = (rig.read(response, noise=np.full(24, x))[0].analytes[0] for x in (0, 2e-3))
    assert loud.high / loud.low > quiet.high / quiet.low


@pytest.mark.parametrize(("elapsed", "window"), [(4, 2), (15, 10)])
def test_an_early_response_reads_as_the_steady_amount(elapsed, window):
    rig = bench()
    amounts = rig.tops[1] / 2
    early = rig.responses(amounts) * mean_rise(rig.array.time_constants[1], elapsed, window)
    (result,) = rig.read(early, elapsed=elapsed, window=window)
    assert amounts_in(result) == pytest.approx({rig.array.names[1]: amounts[1]}, rel=0.15)


def test_dead_channels_and_a_wild_one_change_nothing():
    rig = bench()
    amounts = rig.mixtures(24, 1)
    responses = rig.responses(amounts)
    for place, row in enumerate(responses):
        row[place], row[place - 3], row[place - 7] = 0.5, np.nan, np.inf
    for truth, result in zip(amounts, rig.read(responses), strict=True):
        assert result.status == "identified"
        wanted = {rig.array.names[truth.argmax()]: truth.max()}
        assert amounts_in(result) == pytest.approx(wanted, rel=0.2)


def test_one_wild_channel_in_clean_air_is_a_fault_and_two_are_not():
    responses = bench().responses(bench().mixtures(2, 0))
    responses[:, 3], responses[1, 11] = 0.5, 0.5
    assert [result.status for result in bench().read(responses)] == ["none", "unknown"]


def test_with_most_channels_dead_there_is_no_reading():
    response = np.r_[np.zeros(11), np.full(13, np.nan)]
    assert bench().read([response])[0].status == "invalid"


def test_air_is_not_called_clean_when_the_only_channel_for_a_gas_is_dead():
    rng = np.random.default_rng(0)
    amounts = np.tile(np.eye(3), (10, 1)) * rng.uniform(10, 100, (30, 1))
    selective = np.array([[1, 0, 0, 0], [0, 1, 0, 0.5], [0, 0, 1, 0.5]])
    examples = examples_of(rng.normal(amounts @ selective, 0.5), amounts)
    solver = Solver(examples.analytes, fit_forward(examples))
    blind, covered = solver.solve([Pattern(response=np.where(x, np.nan, 0)) for x in np.eye(4)[:2]])
    assert (blind.status, blind.reason) == ("invalid", "no working channel answers gas0")
    assert covered.status == "none"


def test_a_gas_above_its_range_says_so():
    rig = bench()
    for gas, result in zip(
        rig.array.gases, rig.read(rig.responses(2 * rig.tops[:6])), strict=False
    ):
        (found,) = result.analytes
        assert (found.name, found.over_range) == (gas.name, True)
        assert found.concentration >= gas.high


def test_a_strong_mixture_with_one_gas_just_past_its_range_is_read_whole():
    rig = bench(pairs=30, scatter=0.01)
    amounts = 1.38 * rig.tops[0] + 0.8 * rig.tops[1] + 0.8 * rig.tops[2]
    (result,) = rig.read(rig.responses(amounts[None]))
    assert result.status == "identified"
    over = {found.name: found.over_range for found in result.analytes}
    assert over == dict(zip(rig.array.names[:3], [True, None, None], strict=True))


@pytest.mark.parametrize("factor", [10, 40])
@pytest.mark.parametrize("rail", [np.inf, 0.1, 0.02])
def test_a_gross_leak_reads_over_range_or_unknown_even_when_clipped(factor, rail):
    rig = bench()
    responses = np.minimum(rig.responses(factor * rig.tops[:6]), rail)
    for name, result in zip(rig.array.names, rig.read(responses), strict=False):
        over = [found.name for found in result.analytes if found.over_range]
        assert result.status == "unknown" or name in over


@pytest.mark.parametrize("masked", [2, 20, 24])
def test_off_scale_is_never_clean_air_and_never_no_reading(masked):
    response = np.r_[np.full(masked, np.nan), np.zeros(24 - masked)]
    assert bench().read([response], off_scale=True)[0].status == "unknown"


def test_a_strange_gas_is_unknown_with_a_hint():
    rig = bench()
    for result in rig.read(rig.responses(np.vstack([rig.tops[6:], rig.tops[6:] / 5]))):
        assert result.status == "unknown"
        assert result.nearest in rig.array.names[:6]


def test_the_hint_is_the_gas_that_it_is_most_like():
    rig = bench()
    distortion = np.random.default_rng(0).lognormal(0, 0.3, 24)
    results = rig.read(rig.responses(rig.tops[:6] / 2) * distortion)
    for name, result in zip(rig.array.names, results, strict=False):
        assert result.status == "unknown"
        assert name in (result.nearest, *amounts_in(result))


def test_a_known_gas_is_still_read_under_a_strange_one():
    rig = bench()
    amounts = 0.7 * rig.tops[:6] + 0.4 * rig.tops[6]
    for gas, result in zip(rig.array.gases, rig.read(rig.responses(amounts)), strict=False):
        assert result.status == "unknown"
        assert amounts_in(result)[gas.name] == pytest.approx(0.7 * gas.high, rel=0.5)


@given(
    response=arrays(float, 24, elements=st.floats() | st.floats(-0.1, 0.1)),
    noise=st.none() | arrays(float, 24, elements=st.floats(0) | st.floats(0, 0.1)),
    elapsed=st.none() | st.floats(0, 1e6),
    window=st.floats(0, 1e3),
)
def test_any_pattern_gets_a_sound_result(response, noise, elapsed, window):
    pattern = Pattern(response=response, noise=noise, elapsed=elapsed, window=window)
    (result,) = bench().solver.solve([pattern])
    for found in result.analytes:
        assert 0 < found.low <= found.concentration <= found.high < np.inf
    if noise is None and (np.abs(response) > 0.01).sum() > 1 and np.isfinite(response).all():
        assert result.status != "none"


@pytest.mark.parametrize("scatter", [0.01, 0.05])
@pytest.mark.parametrize("share", [0.002, 0.005, 0.02])
def test_a_known_gas_far_below_its_range_is_no_stranger(share, scatter):
    rig = bench(scatter=scatter)
    amounts = share * np.tile(rig.tops[:6], (5, 1))
    assert "unknown" not in {result.status for result in rig.read(rig.responses(amounts))}


@pytest.mark.parametrize(("estimate", "least"), [(1, 1), (20, 1.3)])
def test_a_gross_leak_reads_above_the_range_however_wide_its_interval(estimate, least):
    gas = bench().analytes[0]
    amount = estimate * gas.high
    found = Finding(name=gas.name, concentration=amount, low=amount / 100, over_range=True)
    assert bench().solver._bound(found).concentration == pytest.approx(least * gas.high)
