from dataclasses import astuple, replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as budget
from hypothesis import strategies as st

from enose_daemon.files.blocks import join_blocks
from enose_daemon.stream.outputs import ChannelChange, EventEnd, Reading
from enose_daemon.stream.sniff_stream import NO_SNIFF_YET, NOT_CYCLING, SniffStream
from enose_daemon.stream.sniffs import whole_pattern
from enose_daemon.types.data import pack, unpack
from enose_daemon.types.pattern import Pattern
from tests.stream.sniffing import ARRAY, CYCLE, STABILISE, cycles, lesson, sniff

GAS = ARRAY.names[0]
SETTINGS = lesson(each=1)[1]


def run(*blocks, settings=SETTINGS, **options):
    stream = SniffStream(settings, **options)
    return [output for block in blocks for output in stream.push(block)] + stream.finish()


def only(kind, outputs):
    return [output for output in outputs if isinstance(output, kind)]


def stuck_in(stage, start, seconds):
    block = sniff("blank", start=start)
    times = start + np.arange(len(block)) * seconds / len(block)
    return replace(block, times=times, stages=np.full(len(block), stage, np.uint8))


def troubled_day():
    """Whole cycles, a gap, a valve that sticks in each stage, and a clock that goes back."""
    first, second, third, fourth = cycles(GAS, "blank", GAS, GAS)
    fourth.values[:, 1] = np.nan
    stuck = [stuck_in(stage, 4 * CYCLE + 240 * n, 240) for n, stage in enumerate((2, 1, 0))]
    return join_blocks([first, second[:30], second[70:], third, fourth, *stuck, first, second])


def assert_same(outputs, expected):
    assert [type(output) for output in outputs] == [type(output) for output in expected]
    for ours, theirs in zip(outputs, expected, strict=True):
        for mine, other in zip(astuple(ours), astuple(theirs), strict=True):
            if isinstance(mine, Pattern):
                np.testing.assert_allclose(mine.history, other.history, atol=1e-9)
            else:
                assert mine == other


DAY = troubled_day()
WHOLE_DAY = run(DAY, quiet_interval=7)


def test_each_cycle_is_one_event_with_the_pattern_of_its_file():
    blocks = cycles(GAS, "blank", GAS)
    events = only(EventEnd, run(*blocks))
    assert [(e.event, e.start) for e in events] == [
        (n + 1, n * CYCLE + STABILISE) for n in range(3)
    ]
    for event, block in zip(events, blocks, strict=True):
        assert event.subject.history == pytest.approx(whole_pattern([block], SETTINGS).history)


def test_a_reading_holds_until_the_next_sniff_ends():
    outputs = run(*cycles(GAS, "blank"), quiet_interval=5)
    readings, first = only(Reading, outputs), only(EventEnd, outputs)[0]
    assert [r.subject for r in readings if r.time < CYCLE] == [NO_SNIFF_YET] * 12
    assert [r.subject is first.subject for r in readings[12:]] == [True] * 12 + [False]


@pytest.mark.parametrize("stage", [0, 1, 2])
def test_a_valve_that_sticks_ends_the_reading(stage):
    outputs = run(*cycles("blank"), stuck_in(stage, CYCLE, 600))
    assert len(only(EventEnd, outputs)) == 1
    assert only(Reading, outputs)[-1].subject == NOT_CYCLING


def test_a_sniff_with_a_gap_gives_no_pattern():
    first, second, third = cycles("blank", GAS, "blank")
    outputs = run(first, second[:25], second[58:], third)
    assert [event.start for event in only(EventEnd, outputs)] == [10, 130]
    assert Reading(second.times[58], NO_SNIFF_YET) in outputs


def test_a_start_in_the_gas_is_not_taken_for_the_baseline():
    _, unstaged = lesson(each=1, staged=False)
    first, second = cycles(GAS, GAS)
    events = only(EventEnd, run(first[50:], second, settings=unstaged))
    assert [event.start for event in events] == [CYCLE + STABILISE]


def test_a_device_with_no_stages_gives_no_reading():
    _, unstaged = lesson(each=1, staged=False)
    blocks = [replace(block, stages=None) for block in cycles(*["blank"] * 8)]
    assert [r.subject for r in run(*blocks, settings=unstaged)] == [NO_SNIFF_YET, NOT_CYCLING]


def test_a_channel_is_masked_and_taken_back():
    blocks = cycles(GAS, GAS, GAS)
    blocks[1].values[:, 4] = np.nan
    changes = only(ChannelChange, run(*blocks))
    assert [(change.channel, change.fault is None) for change in changes] == [(4, False), (4, True)]


@budget(max_examples=25, deadline=None)
@given(st.lists(st.integers(0, len(DAY)), max_size=30))
def test_neither_block_size_nor_a_restart_changes_anything(cuts):
    stream, outputs = SniffStream(SETTINGS, quiet_interval=7), []
    for first, last in pairwise([0, *sorted(cuts), len(DAY)]):
        outputs += stream.push(DAY[first:last])
        stream = SniffStream(SETTINGS, unpack(pack(stream.save())), quiet_interval=7)
    assert_same(outputs + stream.finish(), WHOLE_DAY)


@budget(max_examples=15, deadline=None)
@given(st.integers(0, len(DAY)))
def test_no_output_depends_on_a_later_sample(cut):
    outputs = SniffStream(SETTINGS, quiet_interval=7).push(DAY[:cut])
    assert_same(outputs, WHOLE_DAY[: len(outputs)])


def test_a_new_model_keeps_the_open_sniff_but_not_the_old_pattern():
    first, second, third = cycles("blank", GAS, "blank")
    stream = SniffStream(SETTINGS)
    stream.push(join_blocks([first, second[:50]]))
    outputs = run(second[50:], third, settings=lesson(2)[1], state=stream.save(), quiet_interval=1)
    assert outputs[0].subject == NO_SNIFF_YET
    assert [event.event for event in only(EventEnd, outputs)] == [2, 3]


@pytest.mark.parametrize("key", ["events", "open", "subject", "masked", "times"])
@pytest.mark.parametrize("damage", [None, "x", [[1, [0, 1]]]])
def test_a_damaged_state_is_refused(key, damage):
    with pytest.raises(ValueError, match=r"."):
        SniffStream(SETTINGS, SniffStream(SETTINGS).save() | {key: damage})
