import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from enose_daemon.calibration.separation.sources import find_sources
from enose_daemon.types.errors import InputError
from enose_sim import FilmArray
from tests.calibration.separation.mixing import paired, sparse_amounts


@pytest.mark.parametrize("gases", [1, 2, 4])
def test_finds_how_many_gases_there_are_and_which_rows_hold_them(gases):
    array = FilmArray(20, gases, scatter=0.1)
    amounts = sparse_amounts(array, 80)
    found = find_sources(array.patterns(amounts))
    likeness, order = paired(found.fingerprints, array.sensitivity)
    assert len(found.fingerprints) == gases
    assert likeness.min() > 0.98
    assert ((found.amounts[:, order] > 0) == (amounts > 0)).mean() > 0.9


def test_humidity_clean_rows_and_dead_cells_are_no_gases():
    array, rng = FilmArray(20, 2, scatter=0.1), np.random.default_rng(1)
    responses = array.patterns(np.r_[sparse_amounts(array, 70), np.zeros((20, 2))])
    responses += np.outer(rng.normal(size=90), rng.normal(1e-4, 2e-4, 20))
    responses[rng.random(responses.shape) < 0.05] = np.nan
    responses[:, 0] = np.nan
    found = find_sources(responses).fingerprints
    assert len(found) == 2
    assert np.isnan(found[:, 0]).all()
    assert paired(found[:, 1:], array.sensitivity[:, 1:])[0].min() > 0.98


def test_a_channels_unit_and_sign_do_not_matter():
    array = FilmArray(12, 2, scatter=0.05)
    responses, units = array.patterns(sparse_amounts(array, 40)), -np.geomspace(1e-3, 1e6, 12)
    plain, scaled = (find_sources(responses * each, 2).fingerprints for each in (1, units))
    np.testing.assert_allclose(scaled / units, plain, rtol=0.02)


def test_a_long_table_is_explained_row_by_row():
    array = FilmArray(8, 2, saturation=0)
    responses = array.patterns(sparse_amounts(array, 3000))
    found = find_sources(responses, 2)
    assert np.abs(found.amounts @ found.fingerprints - responses).max() < 0.05 * responses.max()


@pytest.mark.parametrize(("shape", "count"), [((2, 8), 3), ((9, 2), 3), ((9, 8), 0), ((9, 1), 1)])
def test_refuses_what_the_data_cannot_hold(shape, count):
    with pytest.raises(InputError, match="channels"):
        find_sources(np.ones(shape), count)


@settings(max_examples=25)
@given(
    arrays(float, (5, 4), elements=st.sampled_from([0, 1, -1, 2.5, 1e-9, 1e9, np.nan, np.inf])),
    st.sampled_from([None, 1, 3]),
    st.booleans(),
)
def test_any_table_gives_sources_or_a_message(responses, count, refine):
    try:
        found = find_sources(responses, count, refine=refine)
    except InputError:
        return
    assert (found.amounts >= 0).all()
    assert len(found.fingerprints) == (count or len(found.fingerprints))
