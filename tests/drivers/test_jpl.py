import numpy as np
import pytest

from enose_drivers.block import Stage
from enose_drivers.notices import BadFrames, Gap, Lost
from enose_sim import FilmArray, Release
from enose_sim.serving import serve
from tests.drivers.rig import connected, make_driver, rigged


def test_it_starts_the_pump_and_sets_the_heaters_and_does_so_again_after_a_reset():
    with rigged("jpl", heaters=36) as rig:
        rig.take()
        rig.emulator.inject("reset")
        rig.notice(Lost, "restarted")
        rig.take()
        assert (rig.emulator.pump, rig.emulator.heaters) == (True, 36)
    assert rig.column("temperature") == pytest.approx(23, abs=1)
    assert rig.column("humidity") == pytest.approx(40, abs=3)


def test_the_filter_cycle_takes_the_gas_away_and_each_sample_says_so():
    array = FilmArray(4, time_constant=0.1, drift=0, humidity=0, temperature=0)
    leak = [Release(0, 1e9, {"ethanol": 100})]
    with (
        serve("jpl", array, releases=leak, speed=300) as emulator,
        connected(emulator.table, filter_every=60, filter_for=15) as rig,
    ):
        rig.take(62)
    stages, response = rig.column("stages"), (rig.values / array.resistance - 1).mean(axis=1)
    assert (stages == np.where(rig.times % 60 >= 45, Stage.REFERENCE, Stage.SAMPLE)).all()
    # The films answer a valve one sample later.
    assert (np.abs(response[1:][stages[:-1] == Stage.REFERENCE]) < 1e-4).all()
    assert (response[1:][stages[:-1] == Stage.SAMPLE] > 2e-3).all()


def test_offsets_follow_a_gas_that_is_far_past_the_remainders_range():
    array = FilmArray(4, noise=0, scatter=0, time_constant=100)
    leak = [Release(30, 330, {"ammonia": 6000})]
    with (
        serve("jpl", array, releases=leak, speed=600) as emulator,
        connected(emulator.table) as rig,
    ):
        rig.take(200)
    truth = array.recording(leak, 600).values
    assert np.ptp(truth, axis=0).max() > 5 * 32767 * 0.04
    np.testing.assert_allclose(rig.values[:200], truth, atol=0.021)


def test_a_damaged_reply_is_asked_for_again_so_no_sample_is_lost():
    with rigged("jpl") as rig:
        rig.take()
        rig.emulator.inject("noise")
        rig.notice(BadFrames)
        rig.take()
    assert not rig.all(Gap)
    assert set(np.diff(rig.times)) == {3}


def test_a_stalled_pump_is_a_fault_and_not_clean_air():
    with rigged("jpl") as rig:
        rig.take()
        rig.emulator.pump_stalled = True
        rig.notice(Lost, "pump has stalled")


def test_films_give_no_value_until_their_heaters_settle():
    with rigged("jpl") as rig:
        rig.emulator.heaters_settled = False
        rig.take()
    assert np.isnan(rig.values).all()


def test_a_filter_that_never_opens_is_refused():
    with pytest.raises(ValueError, match="no air is ever watched"):
        make_driver({"driver": "jpl", "port": "loop://"}, filter_every=600, filter_for=600)
