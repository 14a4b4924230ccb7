"""Ways to look at a sniff. Which of them holds the odour depends on the device and its use."""

import numpy as np

from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import Affine, Blend, Chain, Join, LogLength, Normalize
from enose_daemon.types.sniff import BASELINE, EXPOSE, HISTORY_ROWS, PURGE, QUANTILES, STABILISE

# A classifier's input is the history, then the response.
_FRAMES = np.eye(HISTORY_ROWS + 1)
BLANK_REACH = 2.0  # times the size of the usual blank
WEAKEST_SHAPE = 0.1  # of the size of the usual odour


def change_views(purged: bool, histories: Floats, blank: Bools) -> list[Chain]:
    """The mean change from the baseline, its quantiles, its shape, and its shape over time.

    Quantiles do not depend on when the odour came, nor shapes on how strong it was.
    """
    means = [_FRAMES[stage].mean(axis=0, keepdims=True) for stage in _stages(purged)]
    return [
        (Blend(weights=np.sum(means, axis=0)),),
        (Blend(weights=_FRAMES[QUANTILES][::2]),),
        _shape(means[0], histories, blank),
        _shape(_course(purged), histories, blank),
    ]


def level_views(purged: bool) -> list[Chain]:
    """The settled level, and the level over time: for sensors that do not start in clean air."""
    baseline = _FRAMES[BASELINE]
    return [
        (Blend(weights=_means(EXPOSE, 4)[-1:] + baseline),),
        (Blend(weights=np.vstack([baseline, _course(purged) + baseline])),),
    ]


def sections(stabilised: bool, purged: bool) -> list[Blend]:
    """The whole sniff, then each stage. An exposure with no other stage is cut in three."""
    stages = [_FRAMES[stage] for stage in [STABILISE] * stabilised + _stages(purged)]
    local = stages if len(stages) > 1 else np.split(stages[0], 3)
    return [Blend(weights=weights) for weights in (np.vstack(stages), *local)]


def _stages(purged: bool) -> list[slice]:
    return [EXPOSE, PURGE] if purged else [EXPOSE]


def _course(purged: bool) -> Floats:
    return np.vstack([*(_means(stage, 2) for stage in _stages(purged)), _FRAMES[QUANTILES]])


def _means(stage: slice, frames: int) -> Floats:
    """The stage in coarser steps, each the mean of so many frames."""
    return _FRAMES[stage].reshape(-1, frames, len(_FRAMES)).mean(axis=1)


def _shape(weights: Floats, histories: Floats, blank: Bools) -> Chain:
    """Direction and size. A blank's direction is noise, so one more, constant value swamps it."""
    seen = (weights[:, :HISTORY_ROWS] @ np.nan_to_num(histories)).reshape(len(histories), -1)
    sizes, floor = np.linalg.norm(seen, axis=1), 0.0
    if blank.any():
        floor = max(BLANK_REACH * np.median(sizes[blank]), WEAKEST_SHAPE * np.median(sizes[~blank]))
    constant = Affine(weights=np.zeros((seen.shape[1], 1)), offset=np.array([floor]))
    padded = Join(chains=((), (constant,)))
    return Blend(weights=weights), padded, Join(chains=((Normalize(),), (LogLength(),)))
