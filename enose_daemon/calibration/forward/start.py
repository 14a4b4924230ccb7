"""Where a fit starts: the rows to use, each channel's scale, and an engine that knows nothing."""

import numpy as np

from enose_daemon.calibration.forward.noise import UNKNOWN_COHERENCE
from enose_daemon.calibration.forward.shared import UNKNOWN_COMPETITION, USUAL_GAIN_SPREAD
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.forward import ForwardEngine

MOST_CHANNELS = 256
MOST_ANALYTES = 64
_LEAST_REPEATS = 3
_LEAST_NOVELTY_LIMIT = 3.5


def check_size(examples: Examples) -> None:
    channels, analytes = len(examples.channels), len(examples.analytes)
    if channels > MOST_CHANNELS or analytes > MOST_ANALYTES:
        raise InputError(
            f"the forward engine takes up to {MOST_CHANNELS} channels and {MOST_ANALYTES} "
            f"analytes, not {channels} and {analytes}. Use --engine discriminant"
        )
    if len(examples) < analytes + _LEAST_REPEATS:
        raise InputError(
            f"the forward engine needs at least {analytes + _LEAST_REPEATS} exposures to tell "
            f"these analytes from noise, and has {len(examples)}. Repeat each at other amounts"
        )


def balanced_sample(examples: Examples, rows: int) -> Examples:
    """About so many rows at most, shared among the analytes and clean air and evenly spread."""
    present = examples.amounts > 0
    kept, each = np.zeros(len(examples), bool), rows // present.shape[1] + 1
    for column in (*present.T, ~present.any(axis=1)):
        places = np.flatnonzero(column)
        kept[places[np.linspace(0, len(places) - 1, min(each, len(places))).astype(int)]] = True
    return examples[kept]


def channel_scales(responses: Floats) -> Floats:
    """A typical large response of each channel, which a few wild values do not move."""
    sizes = np.abs(np.nan_to_num(responses, posinf=0, neginf=0))
    scales = np.array([np.quantile(x[x > 0], 0.8) if x.any() else 0 for x in sizes.T])
    return np.where(scales > 0, scales, scales.max() or 1)


def blank_engine(examples: Examples, used: Examples) -> ForwardEngine:
    """For responses of about 1. The ranges are those of all examples, used or not."""
    amounts, channels = examples.amounts, len(examples.channels)
    tops = np.where(amounts.any(axis=0), amounts.max(axis=0), 1.0)
    zeros = np.zeros((len(tops), channels))
    return ForwardEngine(
        curve="saturating",
        lows=np.where(amounts > 0, amounts, tops).min(axis=0),
        tops=tops,
        fingerprints=zeros,
        bends=zeros + 0.2,
        scatter=zeros + 1,
        errors=zeros,
        time_constants=examples.time_constants,
        gain_spread=np.full(len(tops), USUAL_GAIN_SPREAD),
        exposures=(used.amounts > 0).sum(axis=0).astype(float),
        floor=np.full(channels, 0.2),
        ambient=np.zeros((0, channels)),
        sways=np.zeros((0, channels)),
        competition=UNKNOWN_COMPETITION,
        competition_spread=UNKNOWN_COMPETITION,
        coherence=UNKNOWN_COHERENCE,
        tail=8.0,
        mixture_cost=0.0,
        novelty_limit=_LEAST_NOVELTY_LIMIT,
    )
