from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose_daemon.stream.opening import open_stream
from enose_daemon.stream.outputs import ChannelChange, EventEnd, EventStart, Reading
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.pattern import Pattern
from enose_drivers.block import Stage
from enose_sim import Release
from tests.stream.air import block_of, calibrated, changed, hurried_plan, tracking_model

SAMPLES = 2400


def troubled(block):
    """With a spike, failed reads, a dead and a stuck channel, a valve, a gap and a clock reset."""
    end = block.times[-1]
    block = changed(block, 0.1 * end, 0.1 * end + 2, [1], lambda v: v * 1.1)
    block = changed(block, 0.13 * end, 0.13 * end + 4, [0, 5], lambda v: np.nan)
    block = changed(block, 0.15 * end, 0.4 * end, [2], lambda v: np.nan)
    block = changed(block, 0.3 * end, 0.55 * end, [3], lambda v: v[0])
    stages = np.where(np.abs(block.times / end - 0.6) < 0.03, Stage.REFERENCE, Stage.SAMPLE)
    times = block.times + 20 * (block.times > 0.25 * end) - 500 * (block.times > 0.85 * end)
    return replace(block, times=times, stages=stages.astype(np.uint8))


@cache
def case(kind):
    if kind == "tracking":
        return tracking_model(), troubled(block_of(hurried_plan(1, 5), SAMPLES / 3, step=1 / 3))
    releases = [Release(600, 900, {"ammonia": 50}), Release(1900, 2700, {"ethanol": 80})]
    block = block_of(releases, SAMPLES * 1.3, step=1.3, climate=True)
    return calibrated(climate=True), troubled(block)


def opened(model, state=None):
    return open_stream(model, state, quiet_interval=10, filter_removes=["ammonia"])


@cache
def whole(kind):
    model, block = case(kind)
    return opened(model).push(block)


def assert_same(outputs, expected):
    assert [type(each) for each in outputs] == [type(each) for each in expected]
    for ours, theirs in zip(outputs, expected, strict=True):
        if not isinstance(getattr(ours, "subject", None), Pattern):
            assert ours == theirs
            continue
        assert replace(ours, subject=None) == replace(theirs, subject=None)
        for name, value in ours.subject:
            other = getattr(theirs.subject, name)
            assert value is other or np.allclose(value, other, 1e-9, 1e-12, equal_nan=True), name


kinds = pytest.mark.parametrize("kind", ["detecting", "tracking"])
cuts = st.lists(st.integers(0, SAMPLES), min_size=1, max_size=30).map(sorted)


@kinds
def test_the_case_has_every_kind_of_output(kind):
    assert {type(each) for each in whole(kind)} == {Reading, EventStart, EventEnd, ChannelChange}


@kinds
@settings(max_examples=8)
@given(cuts=cuts)
def test_block_size_changes_nothing(kind, cuts):
    model, block = case(kind)
    stream = opened(model)
    outputs = [each for a, b in pairwise([0, *cuts, SAMPLES]) for each in stream.push(block[a:b])]
    assert_same(outputs, whole(kind))


@kinds
def test_one_sample_at_a_time_changes_nothing(kind):
    model, block = case(kind)
    stream = opened(model)
    outputs = [each for row in range(SAMPLES) for each in stream.push(block[row : row + 1])]
    assert_same(outputs, whole(kind))


@kinds
@settings(max_examples=8)
@given(cuts=cuts)
def test_saving_and_restoring_changes_nothing(kind, cuts):
    model, block = case(kind)
    outputs, state = [], None
    for a, b in pairwise([0, *cuts, SAMPLES]):
        stream = opened(model, state)
        outputs += stream.push(block[a:b])
        state = unpack(pack(stream.save()))
    assert_same(outputs, whole(kind))


@kinds
@settings(max_examples=8)
@given(cut=st.integers(1, SAMPLES - 1))
def test_later_samples_change_nothing_before_them(kind, cut):
    model, block = case(kind)
    expected = opened(model).push(block[:cut])
    other = block.values.copy()
    other[cut:] *= 1.05
    outputs = opened(model).push(replace(block, values=other))
    assert_same(outputs[: len(expected)], expected)
    assert_same(whole(kind)[: len(expected)], expected)
