"""Simulated sniffs, as blocks and as files."""

from pathlib import Path

import numpy as np

from enose_daemon.calibration.sniffs.learning import learn_from_sniffs
from enose_daemon.files.recording import ArrayRecording
from enose_daemon.files.writing import RecordingWriter
from enose_daemon.types.exposure import Exposure
from enose_drivers.block import Block, Stage
from enose_sim import FilmArray
from enose_sim.films import Films

ARRAY = FilmArray(6, 3, time_constant=5)
CLASSES = (*ARRAY.names, "blank")
STABILISE, EXPOSE, PURGE = 10, 20, 30
CYCLE = STABILISE + EXPOSE + PURGE


def sniff(name, seed=0, *, step=0.5, staged=True, start=0.0, share=None):
    """One cycle of a gas at a share of its range, or of clean air for a name that is no gas."""
    times = np.arange(0, CYCLE, step)
    stages = np.select(
        [times < STABILISE, times < STABILISE + EXPOSE],
        [Stage.REFERENCE, Stage.SAMPLE],
        Stage.PURGE,
    ).astype(np.uint8)
    share = share or np.random.default_rng(seed).uniform(0.3, 1)
    ppm = [share * gas.high * (gas.name == name) for gas in ARRAY.gases]
    values = Films(ARRAY, seed).sample(start + times, np.outer(stages == Stage.SAMPLE, ppm)).values
    return Block(start + times, values, stages if staged else None)


def cycles(*names):
    """A device that sniffs each in turn."""
    return [sniff(name, 900 + n, start=n * CYCLE) for n, name in enumerate(names)]


def learn(labelled):
    """Examples and settings from pairs of a name and a block."""
    recordings = [
        ArrayRecording(ARRAY.channels, block, path=Path(f"sniff{n}.csv"))
        for n, (_, block) in enumerate(labelled)
    ]
    names = (name for name, _ in labelled)
    log = [Exposure(n, recording=r.path) for n, r in zip(names, recordings, strict=True)]
    return learn_from_sniffs(recordings, log)


def lesson(each=5, **options):
    return learn([(name, sniff(name, n, **options)) for n, name in enumerate(CLASSES * each)])


def write_sniff(path, block):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        RecordingWriter(file, ARRAY.channels, None).write(block)
    return path


def write_classes(folder, each=5, names=CLASSES):
    for n, name in enumerate(names * each):
        write_sniff(folder / name / f"{n}.csv", sniff(name, n))
    return folder
