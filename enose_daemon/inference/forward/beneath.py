"""What can still be said of a response that holds a strange gas."""

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.evidence import Fit
from enose_daemon.inference.forward.findings import Amount
from enose_daemon.inference.forward.library import Library
from enose_daemon.inference.forward.novelty import Strangers
from enose_daemon.types.data import Floats

# Levels to try, from that of the best calibrated fit, which took up the strange gas as well.
_OFFSETS = np.linspace(-1.4, 0.7, 8)
# Log odds that a known gas must earn to be listed.
_MARGIN = 2.5


def known_gases(
    library: Library, strangers: Strangers, batch: Batch, fit: Fit, row: int, live: Floats
) -> list[Amount]:
    """Each gas that leaves a likelier stranger when removed."""
    left, variance = batch.responses[row], batch.noise[row]
    candidates = fit.gases[row] < library.count
    gases, levels = fit.gases[row, candidates], fit.levels[row, candidates, None] + _OFFSETS
    heights, _ = height_and_slope(
        library.engine.curve, levels[..., None], library.bends[gases, None]
    )
    heights = heights * batch.rise[row, gases, None]
    parts = heights * library.fingerprints[gases, None]
    scatter = heights**2 * library.variances[gases, None]
    found: list[Amount] = []
    waiting = list(range(len(gases)))
    while waiting:
        removed, added = (
            np.vstack([np.zeros_like(left), *each[waiting]]) for each in (parts, scatter)
        )
        lives = np.broadcast_to(live, removed.shape)
        costs = strangers.cost(left - removed, variance + added, lives)
        odds = (costs[0] - costs[1:]).reshape(len(waiting), -1)
        evidence = np.logaddexp.reduce(odds, axis=1)
        best = int(evidence.argmax())
        if evidence[best] - np.log(len(_OFFSETS)) < _MARGIN:
            break
        chances, slot = np.exp(odds[best] - evidence[best]), waiting.pop(best)
        level = chances @ levels[slot]
        doubt = chances @ (levels[slot] - level) ** 2 + (_OFFSETS[1] - _OFFSETS[0]) ** 2 / 6
        found.append(Amount(int(gases[slot]), float(level), float(doubt)))
        left, variance = left - chances @ parts[slot], variance + chances @ scatter[slot]
    return found


def nearest_gas(library: Library, batch: Batch, row: int, without: list[int]) -> int:
    """The gas whose fingerprint is at the least angle to what the listed gases leave."""
    weights = batch.live[row] / library.reach
    columns = library.fingerprints[:-1] * batch.rise[row, :-1] * weights
    listed, left = columns[without].T, batch.responses[row] * weights
    projection = np.eye(len(left)) - listed @ np.linalg.pinv(listed)
    columns = columns @ projection
    cosines = columns @ left / (np.linalg.norm(columns, axis=1) + 1e-30)
    cosines[without] = -np.inf
    return int(cosines.argmax())
