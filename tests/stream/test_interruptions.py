from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.files.blocks import join_blocks
from enose_daemon.inference.solver import Solver
from enose_daemon.pipeline import Pipeline, results_of
from enose_daemon.stream.first_air import FirstAir, Start
from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import EventEnd
from enose_daemon.types.errors import InputError
from enose_drivers.block import Stage
from enose_sim import Release
from enose_sim.scenarios import bench_plan
from tests.stream.air import (
    ARRAY,
    HOUR,
    Seen,
    block_of,
    calibrated,
    changed,
    model_from,
    watch,
    without_clean_air,
)

LEAK = Release(600, 4000, {"ammonia": 40})


def through(stream, block, model=None):
    model = model or calibrated()
    outputs = stream.push(block)
    results = results_of(outputs, Solver(model.analytes, model.engine))
    return Seen(list(map(Pipeline(model).conclude, outputs, results)))


def filtered(releases, seconds, since, until):
    block = block_of(releases, seconds)
    stages = np.where((block.times >= since) & (block.times < until), Stage.REFERENCE, Stage.SAMPLE)
    return replace(block, stages=stages.astype(np.uint8))


@pytest.mark.parametrize("seconds", [30, 2 * HOUR])
def test_a_gap_is_no_reading_and_gas_that_came_in_it_is_found(seconds):
    block = block_of([Release(910, 3 * HOUR, {"ammonia": 40})], 3 * HOUR)
    seen = watch(join_blocks([block[:300], block[300 + round(seconds / 3) :]]))
    assert seen.statuses(901, 899 + seconds) == {"invalid"}
    assert "none" not in seen.statuses(903 + seconds, 3 * HOUR)
    assert seen.amounts("ammonia", 1200 + seconds, 3 * HOUR) == pytest.approx(40, rel=0.25)


def test_drift_in_a_long_gap_is_no_gas():
    block = block_of([], 50 * HOUR)
    seen = watch(join_blocks([block[:1200], block[-1200:]]))
    assert not seen.events
    assert seen.statuses(49.2 * HOUR, np.inf) == {"none"}


def test_a_short_gap_in_a_rise_does_not_lower_the_reading():
    block = block_of([LEAK], 900)
    seen = watch(join_blocks([block[:208], block[224:]]))
    assert seen.amounts("ammonia", 680, 900) == pytest.approx(40, rel=0.3)


def test_a_clock_that_restarts_keeps_the_event():
    block = block_of([LEAK], 5000)
    seen = watch(replace(block, times=block.times % 2400))
    assert len(seen.events) == 1


def test_a_valve_neither_raises_an_event_nor_ends_one():
    around = [replace(LEAK, end=1500), replace(LEAK, start=2400)]
    seen = watch(filtered(around, 5000, 1500, 2400))
    assert {result.reason for result in seen.during(1500, 2400)} == {"reference air"}
    assert "none" not in seen.statuses(620, 4000)
    assert len(seen.events) == 1


@pytest.mark.parametrize(("removes", "found"), [(ARRAY.names, 40), (["ethanol"], 40), ((), 0)])
def test_reference_air_shows_the_gas_that_a_first_baseline_was_learned_in(removes, found):
    gas = [Release(0, 1500, {"ammonia": 40}), Release(2400, 4000, {"ammonia": 40})]
    model = without_clean_air(calibrated())
    stream = open_stream(model, filter_removes=removes, first_air=FirstAir(Start.LIVE))
    seen = through(stream, filtered(gas, 4000, 1500, 2400)[100:], model)
    assert "none" not in seen.statuses(0, 4000)
    assert seen.amounts("ammonia", 2900, 4000) == pytest.approx(found, rel=0.25)
    assert stream.verified == (removes == ARRAY.names)


def test_what_passes_the_filter_is_still_read():
    stream = open_stream(calibrated(), filter_removes=["ethanol", "toluene"])
    seen = through(stream, filtered([LEAK], 4000, 1500, 2400))
    assert seen.amounts("ammonia", 2700, 4000) == pytest.approx(40, rel=0.25)


def test_zero_takes_the_air_as_clean_but_not_in_warm_up():
    stream, block = open_stream(calibrated()), block_of([LEAK], 3000)
    stream.push(block[:10])
    with pytest.raises(InputError, match="warm-up"):
        stream.zero()
    stream.push(block[10:500])
    assert [type(output) for output in stream.zero()] == [EventEnd]
    seen = through(stream, block[500:])
    assert not seen.events
    assert seen.statuses(1700, 3000) == {"none"}


def test_zero_takes_back_an_array_that_was_replaced_while_it_was_masked():
    block = changed(block_of([], 3000), 600, 1500, range(16), lambda _: np.nan)
    block = changed(block, 1500, 3000, range(16), lambda values: 50 * values)
    stream = open_stream(calibrated())
    stream.push(block[:400])
    with pytest.raises(InputError, match="no signal"):
        stream.zero()
    assert through(stream, block[400:800]).statuses(1200, 2400) <= {"invalid"}
    stream.zero()
    assert through(stream, block[800:]).statuses(2500, 3000) == {"none"}


@pytest.mark.parametrize("channels", [16, 12])
def test_a_leak_is_still_read_after_a_restart_with_a_new_model(channels):
    stream, block = open_stream(calibrated()), block_of([LEAK], 4000)
    stream.push(block[:500])
    kept, plan = list(range(channels)), bench_plan(ARRAY.gases)
    model = model_from(block_of(plan, plan[-1].end + 600).select(kept), plan)
    seen = through(open_stream(model, stream.save()), block[540:].select(kept), model)
    assert "none" not in seen.statuses(1500, 4000)
    assert seen.amounts("ammonia", 1900, 4000) == pytest.approx(40, rel=0.25)


def test_a_damaged_state_is_refused():
    stream = open_stream(calibrated())
    stream.push(block_of([], 600))
    state = stream.save()
    layout = state["layout"] | {"channels": ("a", "b")}
    for damage in ({"detecting": None}, {"layout": layout}, {"sensors": 3}, {"kind": "sniff"}):
        with pytest.raises(ValueError, match=r"state|stream|validation"):
            open_stream(calibrated(), state | damage)
