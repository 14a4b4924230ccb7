"""Arbitrary bytes, in arbitrary pieces, into each parser."""

from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from enose_drivers.cmos.protocol import Chip, MessageParser
from enose_drivers.contract import DeviceError
from enose_drivers.jpl.protocol import ReplyParser, decode_sample
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_drivers.scpi.dialects import Keithley2700, Keysight34970
from enose_drivers.scpi.settings import ScpiSettings
from enose_sim.devices import cmos, jpl

quick = settings(max_examples=60, deadline=None, derandomize=True)
CHIP = Chip(7, 1, 2, period=1.0)
PIECES = [
    *(bytes([byte]) for byte in b"\n\r$*, :\xc0\xdb\xdc\xdd"),
    b"1",
    b"nan",
    b"-1e999",
    b"9e37",
]
rubbish = st.lists(st.binary(max_size=20) | st.sampled_from(PIECES), max_size=30).map(b"".join)
cuts = st.lists(st.floats(0, 1), max_size=12)


class Lines:
    def __init__(self):
        self.rejected = []
        self.parser = LineParser(LinesSettings(port="-", columns=["time", "a", "b"]), self.reject)

    def reject(self, frame):
        self.rejected.append(frame)

    def frame(self, number):
        return b"\n%d,%d,219\n" % (number, 192 + number)

    def feed(self, data):
        block = self.parser.feed(data, 0.0)
        return [] if block is None else np.column_stack([block.times, block.values]).tolist()


class Cmos(Lines):
    def __init__(self):
        self.rejected = []
        self.parser = MessageParser(self.reject)

    def frame(self, number):
        return cmos.frame(cmos.sample_message(7, number, 20, 40, np.array([192 + number, 219])))

    def feed(self, data):
        block = CHIP.block(self.parser.feed(data), self.reject)
        return [] if block is None else np.column_stack([block.times, block.values]).tolist()


class Jpl(Lines):
    def __init__(self):
        self.rejected = []
        self.parser = ReplyParser(self.reject)

    def frame(self, number):
        films = jpl.packed_films(np.array([192.0 + number, 219]), np.zeros(2))
        return b"\n" + jpl.frame("01", f"SAMPLE {number} 0 3 2000 4000 {films}")

    def feed(self, data):
        samples = [decode_sample(words[1:]) for _, words in self.parser.feed(data)]
        return [[sample.number, *sample.ohms.round(6)] for sample in samples]


def in_pieces(wire, data, shares):
    edges = sorted([0, len(data), *(round(share * len(data)) for share in shares)])
    return [row for start, end in pairwise(edges) for row in wire.feed(data[start:end])]


def truth(numbers):
    return [[number, 192 + number, 219] for number in numbers]


@pytest.mark.parametrize("kind", [Lines, Cmos, Jpl])
@quick
@given(noise=rubbish, shares=cuts)
def test_rubbish_never_raises_or_stalls_and_the_cuts_change_nothing(kind, noise, shares):
    data = noise + b"".join(map(kind().frame, range(6)))
    rows = in_pieces(kind(), data, shares)
    assert rows[-4:] == truth(range(2, 6))
    np.testing.assert_equal(rows, kind().feed(data))


@pytest.mark.parametrize("kind", [Cmos, Jpl])
@quick
@given(place=st.floats(0, 1), lost=st.integers(0, 30), inserted=rubbish, shares=cuts)
def test_no_damaged_sample_passes_a_checksum(kind, place, lost, inserted, shares):
    data = b"".join(map(kind().frame, range(8)))
    at = round(place * len(data))
    rows = in_pieces(kind(), data[:at] + inserted + data[at + lost :], shares)
    assert rows == truth(sorted({int(row[0]) for row in rows}))
    assert len(rows) >= 5


@pytest.mark.parametrize("kind", [Cmos, Jpl])
def test_no_single_flipped_bit_passes_as_another_sample(kind):
    frame = kind().frame(0)
    for bit in range(8 * len(frame)):
        damaged = (int.from_bytes(frame) ^ 1 << bit).to_bytes(len(frame))
        assert kind().feed(damaged) in ([], truth([0]))


@pytest.mark.parametrize("kind", [Lines, Cmos, Jpl])
def test_a_frame_that_never_ends_is_counted_once_in_bounded_memory(kind):
    wire = kind()
    wire.feed(wire.frame(0))
    for _ in range(1000):
        assert wire.feed(b"7" * 1000) == []
        assert len(wire.parser.framer.pending) < 20_000
    assert wire.feed(wire.frame(1) + wire.frame(2)) == truth([1, 2])
    assert len(wire.rejected) == 1


@quick
@given(
    cells=st.lists(st.floats() | st.integers(0, 101) | rubbish, max_size=9), stamped=st.booleans()
)
def test_any_scpi_reply_is_a_scan_or_a_value_error(cells, stamped):
    reply = b",".join(cell if isinstance(cell, bytes) else b"%r" % cell for cell in cells) + b"\n"
    scanner = ScpiSettings(resource="scanner", inputs="101", timestamps=stamped)
    for dialect in Keysight34970(scanner), Keithley2700(scanner):
        with suppress(ValueError):
            assert dialect.parse(reply)[0].shape == (1,)


@quick
@given(
    kind=st.sampled_from([b"I", b"I\x01", b"S", b"S\x07\0\0\0", b"X"]), rest=st.binary(max_size=16)
)
def test_any_intact_cmos_message_is_a_sample_or_ignored_or_a_device_error(kind, rest):
    with suppress(DeviceError):
        block = CHIP.block([kind + rest], lambda _: None)
        assert block is None or block.values.shape == (1, 2)
