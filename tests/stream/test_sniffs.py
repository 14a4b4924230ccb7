from dataclasses import replace

import numpy as np
import pytest

from enose_daemon.files.blocks import join_blocks
from enose_daemon.stream.sniff_trace import CELLS, Trace
from enose_daemon.stream.sniffs import whole_pattern
from enose_daemon.types.sniff import HISTORY_ROWS
from tests.stream.sniffing import ARRAY, EXPOSE, cycles, lesson, sniff

GAS = ARRAY.names[0]


@pytest.fixture(scope="module")
def settings():
    return lesson(each=1)[1]


def test_the_response_is_the_films_relative_change(settings):
    pattern = whole_pattern([sniff(GAS, share=1)], settings)
    steady = ARRAY.steady([ARRAY.gases[0].high, 0, 0])
    assert pattern.response == pytest.approx(steady, rel=0.12)
    assert pattern.history.shape == (HISTORY_ROWS, 6)


@pytest.mark.parametrize("step", [0.002, 2.0])
def test_the_rate_hardly_matters(settings, step):
    usual, other = (whole_pattern([sniff(GAS, step=s)], settings) for s in (0.5, step))
    assert np.abs(other.history - usual.history).max() < 0.1 * usual.response.max()


def test_a_trace_keeps_the_means_of_any_number_of_samples():
    trace = Trace.starting(0.0, 1)
    for times in np.split(np.arange(200_000.0), 20):
        trace.add(times, 3 * times[:, None])
    times, values = trace.means()
    assert CELLS // 2 <= len(times) <= CELLS
    assert values[:, 0] == pytest.approx(3 * times)


def test_spikes_and_failed_reads_are_mended(settings):
    block = sniff(GAS)
    clean = whole_pattern([block], settings)
    block.values[[0, 15, 50], 0] *= 100
    block.values[40:44, 1] = np.nan
    block.values[70, 2] = np.inf
    mended = whole_pattern([block], settings)
    assert np.abs(mended.history - clean.history).max() < 0.02 * clean.response.max()
    assert not mended.off_scale


@pytest.mark.parametrize("value", [np.nan, 12345.6])
def test_a_dead_or_stuck_channel_is_masked(settings, value):
    block = sniff(GAS)
    block.values[:, 2] = value
    assert np.flatnonzero(np.isnan(whole_pattern([block], settings).response)).tolist() == [2]


@pytest.mark.parametrize("channels", [slice(1), slice(None)])
def test_clipping_is_off_scale(settings, channels):
    block = sniff(GAS)
    block.values[40:60, channels] = -np.inf
    assert whole_pattern([block], settings).off_scale


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda block: block[:15], "no sample"),
        (lambda block: block[20:], "no reference"),
        (lambda block: replace(block, stages=None), "no reference"),
        (lambda block: block[:62], "purge"),
        (lambda block: join_blocks([block[:22], block[60:]]), "too short"),
        (lambda block: replace(block, values=np.ones_like(block.values)), "no channel"),
    ],
)
def test_a_spoilt_sniff_says_why_it_has_no_pattern(settings, spoil, cause):
    result = whole_pattern([spoil(sniff(GAS))], settings)
    assert result.status == "invalid"
    assert cause in result.reason


def test_of_several_cycles_the_strongest_counts(settings):
    blocks = cycles("blank", GAS, "blank")
    assert whole_pattern(blocks, settings).history == pytest.approx(
        whole_pattern(blocks[1:2], settings).history
    )


def test_a_model_without_stages_takes_a_whole_cycle():
    _, settings = lesson(each=1, staged=False)
    assert settings.expose > 2 * EXPOSE
    staged, plain = (whole_pattern([sniff(GAS, staged=s)], settings) for s in (True, False))
    assert staged.history == pytest.approx(plain.history)


def test_an_odour_after_the_usual_length_still_shows():
    _, settings = lesson(each=1, staged=False)
    late = [replace(block, stages=None) for block in cycles("blank", "blank", GAS)]
    assert np.abs(whole_pattern(late, settings).response).max() > 1e-3
