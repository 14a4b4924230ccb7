"""Each serial parser beside its line's rate, and the whole daemon on a DAQ card at full speed."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.cabin import LEAK, LIMIT
from benchmarks.rig import Rig
from benchmarks.row import Row
from enose_daemon import api
from enose_daemon.files.recording import open_recording
from enose_daemon.types.model import Model
from enose_drivers.cmos.protocol import Chip, MessageParser
from enose_drivers.jpl.protocol import ReplyParser, decode_sample
from enose_drivers.lines.parser import LineParser
from enose_drivers.lines.settings import LinesSettings
from enose_sim import FilmArray
from enose_sim.devices import cmos, jpl
from enose_sim.emulator import Emulator
from enose_sim.serving import serve

BITS_A_BYTE = 10  # with its start and stop bits
READ_BYTES = 4096
FRAMES = 5000
DAQ_RATE = 31250
DAQ_SECONDS = 60

Parse = Callable[[bytes], int]  # gives how many samples the bytes completed


def measure() -> Iterator[Row]:
    for channels in (4, 64):
        ohms = FilmArray(channels).recording([], FRAMES, 1).values
        yield _parser_row(f"lines, {channels} channels", 115200, *_lines(ohms))
        yield _parser_row(f"cmos, {channels} channels", 115200, *_cmos(ohms))
        yield _parser_row(f"jpl, {channels} channels", 38400, *_jpl(ohms))
    yield from _daq_rows()


def _parser_row(what: str, baud: int, data: bytes, parse: Parse) -> Row:
    started = time.process_time()
    count = sum(parse(data[at : at + READ_BYTES]) for at in range(0, len(data), READ_BYTES))
    seconds = time.process_time() - started
    assert count == FRAMES
    on_the_line = len(data) * BITS_A_BYTE / baud
    return Row(f"parse {FRAMES} frames: {what}", seconds, "s", on_the_line, f"at {baud} baud")


def _refuse(frame: bytes) -> None:
    raise AssertionError(f"a good frame was rejected: {frame!r}")


def _lines(ohms: np.ndarray) -> tuple[bytes, Parse]:
    columns = ("time", f"s1..s{ohms.shape[1]}")
    parser = LineParser(LinesSettings(port="unused", columns=columns), _refuse)
    lines = [f"{n}," + ",".join(f"{cell:.2f}" for cell in row) for n, row in enumerate(ohms)]
    data = "\r\n".join(["", *lines, ""]).encode()
    return data, lambda piece: len(parser.feed(piece, 0.0) or ())


def _cmos(ohms: np.ndarray) -> tuple[bytes, Parse]:
    parser, chip = MessageParser(_refuse), Chip(1, ohms.shape[1], 1, 1.0)
    data = b"".join(
        cmos.frame(cmos.sample_message(1, n, 23, 40, row)) for n, row in enumerate(ohms)
    )
    return data, lambda piece: len(chip.block(parser.feed(piece), _refuse) or ())


def _jpl(ohms: np.ndarray) -> tuple[bytes, Parse]:
    parser, offsets = ReplyParser(_refuse), np.rint(ohms[0] / 32)
    data = b"".join(
        jpl.frame("01", f"SAMPLE {n} 0 3 2300 4000 {jpl.packed_films(row, offsets)}")
        for n, row in enumerate(ohms)
    )
    return data, lambda piece: len([decode_sample(words[1:]) for _, words in parser.feed(piece)])


def _calibrate(folder: Path, card: Emulator) -> Model:
    recording, log = card.write_bench(folder)
    return api.calibrate(recording, exposures=log, engine="forward").model


def _daq_rows() -> Iterator[Row]:
    """The emulator runs in this process, so the daemon's CPU time is its own."""
    with (
        TemporaryDirectory() as folder,
        serve("nidaq", period=1 / DAQ_RATE) as card,
        Rig(Path(folder), _calibrate(Path(folder), card), card.table, alarm=[LIMIT]) as daemon,
    ):
        daemon.start().expect("reading", status="none")
        monitor = psutil.Process(daemon.process.pid)
        began, cpu_before = card.now, sum(monitor.cpu_times()[:2])
        card.release(LEAK, DAQ_SECONDS / 2, delay=5)
        daemon.expect("alert.gas", state="active")
        while card.now < began + DAQ_SECONDS:
            daemon.listen(0.5)
        ended, cpu = card.now, sum(monitor.cpu_times()[:2]) - cpu_before
        while card.now < ended + 1:
            daemon.listen(0.5)
        daemon.stop()
        # A restarted task would splice its times off the grid, and so count as lost too.
        numbers = [
            block.times * DAQ_RATE
            for block in open_recording(daemon.state_dir / "recordings").blocks()
        ]
    taken = np.arange(int(ended * DAQ_RATE))
    kept = np.concatenate(numbers)[: len(taken)]
    lost = len(taken) - np.isclose(kept, taken[: len(kept)], rtol=0, atol=0.01).sum()
    what = f"nidaq, 16 x {DAQ_RATE} Hz for {DAQ_SECONDS} s"
    yield Row(f"{what}: monitor's CPU", 100 * cpu / (ended - began), "%", 25, "a quarter of a core")
    yield Row(f"{what}: samples missing from the recording", float(lost), f"of {len(taken)}")
