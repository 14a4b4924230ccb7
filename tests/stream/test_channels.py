from dataclasses import replace

import numpy as np
import pytest

from enose_sim import FilmArray, Release
from enose_sim.scenarios import bench_plan
from tests.stream.air import (
    ARRAY,
    HOUR,
    amounts_in,
    block_of,
    calibrated,
    changed,
    model_from,
    watch,
)

FAULTS = {
    "dead": lambda values: np.nan,
    "stuck": lambda values: values[0],
    "open": lambda values: 1e9,
    "wild": lambda values: values * np.random.default_rng(0).normal(1, 0.02, values.shape),
}
RELEASES = [Release(2000, 2300, {"ammonia": 40}), Release(5000, 5300, {"ethanol": 100})]


def assert_both_read(seen):
    assert [amounts_in(event) for event in seen.events] == [
        pytest.approx(release.amounts, rel=0.25) for release in RELEASES
    ]


@pytest.mark.parametrize("since", [0, 1000, 2150])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_channel_is_masked_and_taken_back(fault, since):
    seen = watch(changed(block_of(RELEASES, 6000), since, 3500, [4], FAULTS[fault]))
    assert_both_read(seen)
    assert seen.statuses(3000, 4990) == {"none"}
    assert seen.changes[-1] == (4, None)
    assert {channel for channel, _ in seen.changes} == {4}
    if since == 1000:
        assert seen.changes == [(4, fault), (4, None)]


@pytest.mark.parametrize("fault", ["open", "wild"])
def test_the_channel_that_carries_most_of_a_gas_can_fail_too(fault):
    array = FilmArray(16, 3, noise=5e-5, scatter=0.05)
    array.sensitivity[0, 4] = 1.5 * np.linalg.norm(array.sensitivity[0])
    block = changed(block_of(RELEASES, 6000, array), 2150, np.inf, [4], FAULTS[fault])
    seen = watch(block, calibrated(array))
    assert_both_read(seen)
    assert [channel for channel, _ in seen.changes] == [4]


def test_spikes_and_failed_reads_change_no_event():
    block = changed(block_of(RELEASES, 6000), 1000, 1003, range(16), lambda values: values * 1.2)
    seen = watch(changed(block, 2100, 2110, [1, 2], FAULTS["dead"]))
    assert_both_read(seen)
    assert not seen.changes


@pytest.mark.parametrize("fault", ["dead", "stuck"])
def test_losing_most_channels_is_never_clean_air(fault):
    block = block_of([Release(1800, 4000, {"ammonia": 40})], 5000)
    seen = watch(changed(block, 1000, 3000, range(16), FAULTS[fault]))
    assert seen.statuses(1030, 2990) == {"invalid"}
    assert seen.amounts("ammonia", 3500, 4000) == pytest.approx(40, rel=0.25)


@pytest.mark.parametrize("value", [0, 1e9])
def test_an_array_that_was_briefly_unpowered_keeps_its_baseline(value):
    seen = watch(changed(block_of(RELEASES, 6000), 600, 1000, range(16), lambda _: value))
    assert seen.statuses(610, 990) == {"unknown"}
    assert seen.statuses(1200, 1990) == {"none"}
    assert amounts_in(seen.events[-1]) == pytest.approx(RELEASES[-1].amounts, rel=0.25)


@pytest.mark.parametrize("fault", ["dead", "open"])
def test_a_first_baseline_waits_for_the_array_to_be_connected(fault):
    seen = watch(changed(block_of(RELEASES, 6000), 0, 1000, range(10), FAULTS[fault]))
    assert {each.reason for each in seen.during(200, 990)} == {"too many channels give no signal"}
    assert_both_read(seen)


@pytest.mark.parametrize("rail", [lambda top: top, lambda top: np.inf])
@pytest.mark.parametrize("times_range", [10, 40])
def test_a_gas_that_clips_the_converter_is_not_bad_channels(times_range, rail):
    block = block_of([Release(1000, 2500, {"ammonia": times_range * ARRAY.gases[0].high})], 4000)
    top = ARRAY.resistance * 1.03
    seen = watch(replace(block, values=np.where(block.values > top, rail(top), block.values)))
    for result in [*seen.during(1060, 2500), *seen.events]:
        assert result.status == "unknown" or any(found.over_range for found in result.analytes)
    assert len(seen.events) == 1
    assert not seen.changes
    assert seen.statuses(3500, 4000) == {"none"}


def test_a_coarse_converter_that_is_merely_quiet_is_not_stuck():
    array = FilmArray(8, 3, noise=1e-5, scatter=0.05)

    def coarse(block):
        return replace(block, values=np.round(block.values / 4) * 4)

    plan = bench_plan(array.gases, repeats=4)
    model = model_from(coarse(block_of(plan, plan[-1].end + 600, array, seed=0)), plan)
    assert (model.stream.noise * array.resistance > 3.9).all()
    seen = watch(coarse(block_of(RELEASES, 24 * HOUR, array)), model)
    assert_both_read(seen)
    assert not seen.changes


@pytest.mark.parametrize("since", [0, 1000])
def test_a_coarse_converter_that_freezes_whole_is_not_clean_air(since):
    array = FilmArray(8, 3, noise=5e-5, scatter=0.05)

    def coarse(block):
        size = 8e-5 * array.resistance
        return replace(block, values=np.round(block.values / size) * size)

    plan = bench_plan(array.gases)
    model = model_from(coarse(block_of(plan, plan[-1].end + 600, array, seed=0)), plan)
    assert not model.stream.noise_exceeds_lsb.any()
    block = coarse(block_of(RELEASES, 6000, array))
    seen = watch(changed(block, since, 3500, range(8), FAULTS["stuck"]), model)
    assert seen.statuses(since + 400, 3490) == {"invalid"}
    assert amounts_in(seen.events[-1]) == pytest.approx(RELEASES[-1].amounts, rel=0.25)
