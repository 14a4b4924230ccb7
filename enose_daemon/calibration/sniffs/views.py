"""Ways to look at a sniff. Which of them holds the odour depends on the device and its use."""

import numpy as np

from enose_daemon.types.data import Floats
from enose_daemon.types.discriminant import Blend, Chain, Join, LogLength, Normalize
from enose_daemon.types.sniff import BASELINE, EXPOSE, HISTORY_ROWS, PURGE, QUANTILES, STABILISE

# A classifier's input is the history, then the response.
_FRAMES = np.eye(HISTORY_ROWS + 1)


def views(purged: bool) -> dict[str, Chain]:
    """Levels suit sensors that never return to clean air, changes those that drift, and shapes
    samples of uneven strength. Quantiles do not depend on when the odour came."""
    stages = [EXPOSE, PURGE] if purged else [EXPOSE]
    course = np.vstack([*(_means(stage, 2) for stage in stages), _FRAMES[QUANTILES]])
    baseline = _FRAMES[BASELINE]
    return {
        "settled level": (Blend(weights=_means(EXPOSE, 4)[-1:] + baseline),),
        "level over time": (Blend(weights=np.vstack([baseline, course + baseline])),),
        "mean change": (Blend(weights=sum(_FRAMES[s].mean(0, keepdims=True) for s in stages)),),
        "quantiles of change": (Blend(weights=_FRAMES[QUANTILES][::2]),),
        "mean shape": _shape(_FRAMES[EXPOSE].mean(axis=0, keepdims=True)),
        "shape over time": _shape(course),
    }


def sections(stabilised: bool, purged: bool) -> list[Blend]:
    """The whole sniff, then each stage. An exposure with no other stage is cut in three."""
    stages = [_FRAMES[STABILISE]] * stabilised + [_FRAMES[EXPOSE]] + [_FRAMES[PURGE]] * purged
    local = stages if len(stages) > 1 else np.split(stages[0], 3)
    return [Blend(weights=weights) for weights in (np.vstack(stages), *local)]


def _means(stage: slice, frames: int) -> Floats:
    """The stage in coarser steps, each the mean of so many frames."""
    return _FRAMES[stage].reshape(-1, frames, len(_FRAMES)).mean(axis=1)


def _shape(weights: Floats) -> Chain:
    return Blend(weights=weights), Join(chains=((Normalize(),), (LogLength(),)))
