"""Sniffs out of a recording."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from enose_daemon.stream.sniff_pattern import sniff_pattern
from enose_daemon.stream.sniff_trace import Sniff
from enose_daemon.types.pattern import Pattern
from enose_daemon.types.result import Result
from enose_daemon.types.sniff import SniffSettings
from enose_drivers.block import Block, Stage


def sniffs_in(blocks: Iterable[Block]) -> Iterator[Sniff]:
    """Each cycle of a recording. One with no stages is a single sniff."""
    sniff = Sniff()
    for block in blocks:
        for stage, run in stage_runs(block):
            if sniff.is_ended_by(stage):
                yield sniff
                sniff = Sniff()
            sniff.add(stage, run)
    if sniff.exposed:
        yield sniff


def whole_pattern(blocks: Iterable[Block], settings: SniffSettings) -> Pattern | Result:
    """A recording as one pattern, or why it gives none. Of several cycles, the strongest."""
    subjects = (sniff_pattern(sniff, settings) for sniff in sniffs_in(blocks))
    return max(subjects, key=_strength, default=sniff_pattern(Sniff(), settings))


def stage_runs(block: Block, longest_gap: float | None = None) -> Iterator[tuple[Stage, Block]]:
    """The block, cut where its stage changes and, given a `longest_gap`, where its times break."""
    stages = np.full(len(block), Stage.SAMPLE) if block.stages is None else block.stages
    cuts = np.diff(stages.astype(int), prepend=-1) != 0
    if longest_gap is not None:
        steps = np.diff(block.times)
        cuts[1:] |= (steps < 0) | (steps > longest_gap)
    for first, last in pairwise([*np.flatnonzero(cuts), len(block)]):
        yield Stage(stages[first]), block[first:last]


def _strength(subject: Pattern | Result) -> float:
    if isinstance(subject, Result):
        return -1.0
    return math.inf if subject.off_scale else float(np.nansum(subject.response**2))
