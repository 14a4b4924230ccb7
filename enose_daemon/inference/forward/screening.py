"""A beam search for the sets of gases that are worth a full fit.

The problem is made linear, with one weight for each channel, so that a set grows by one
Gauss-Jordan step on a Gram matrix, whatever the number of channels.
"""

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

BEAM = 12
SHORTLIST = 16
_NEVER = 1e30


def shortlist(library: Library, batch: Batch) -> tuple[Ints, Floats]:
    """Gases and their starting levels, each patterns x sets x slots. Set 0 is clean air."""
    gram, anchors = _gram(library, batch)
    count, patterns = library.count, len(gram)
    rows = np.arange(patterns)[:, None]
    slopes, blur = library.slopes[:-1], library.blur[:-1]
    # Each gas's range, as a multiple of its column.
    least = np.exp(slopes * (library.lowest[:-1] - blur - anchors))[:, None]
    width = np.log(library.widths[:-1] * slopes / np.sqrt(2 * np.pi))
    gram, member = gram[:, None], np.zeros((patterns, 1, count))
    fit = np.zeros((patterns, 1))
    members, multiples, costs = [member], [member], [fit - _NEVER]
    for size in range(1, library.slots + 1):
        pivots = np.maximum(gram.diagonal(0, 2, 3)[..., :count], 1e-12)
        best = gram[..., :count, count] / pivots
        held = np.maximum(best, least / 4)
        volume = np.maximum(np.log(pivots * held * held) / 2 + width, 0)
        grown = fit[..., None] + pivots * held * (held / 2 - best) + volume
        # A set that an earlier member of the beam can also reach is left to that member.
        beam = member.shape[1]
        siblings = (member @ member.mT >= size - 2) * np.tri(beam)
        grown = (grown + _NEVER * (siblings @ member)).reshape(patterns, -1)
        chosen = grown.argsort(axis=1, kind="stable")[:, :BEAM]
        parent, gas = np.divmod(chosen, count)
        fit, added = grown[rows, chosen], np.eye(count + 1)[gas]
        member = member[rows, parent] + added[..., :count]
        row, column = gram[rows, parent, gas], gram[rows, parent, :, gas]
        row /= pivots[rows, parent, gas][..., None]
        gram = gram[rows, parent] - (column - added)[..., None] * row[..., None, :]
        multiple = gram[..., :count, count]
        short = (member * (multiple < least / 4)).sum(axis=2)
        members.append(member)
        multiples.append(multiple)
        costs.append(fit + library.size_costs[size] + 4 * short)
    cost = np.concatenate(costs, axis=1)
    cost[:, 1:3] -= 1e20  # the best single gases are always fitted
    chosen = cost.argsort(axis=1, kind="stable")[:, :SHORTLIST]
    real = (cost[rows, chosen] < _NEVER / 2)[..., None]
    member = np.concatenate(members, axis=1)[rows, chosen] * real
    multiple = np.maximum(np.concatenate(multiples, axis=1)[rows, chosen], least / 2)
    levels = anchors[:, None] + np.log(multiple) / slopes
    gases = (-member).argsort(axis=2, kind="stable")[..., : library.slots]
    slot = rows[..., None], np.arange(gases.shape[1])[:, None], gases
    used = member[slot] > 0
    return np.where(used, gases, count), levels[slot].clip(-12, 6) * used


def _gram(library: Library, batch: Batch) -> tuple[Floats, Floats]:
    """Products of the gases' columns and the response, less what ambient change explains.

    Each column is the gas's response at the level, also returned, that suits it alone.
    """
    responses, count = batch.responses, library.count
    typical = np.abs(responses) / library.reach
    size = (np.sqrt(typical).sum(axis=1) / np.maximum(batch.live.sum(axis=1), 1)) ** 4
    strength = (responses**2 + size[:, None] * library.reach**2) / 2
    weights = (batch.live / (batch.noise + (library.spread + 0.003) * strength))[:, None]
    columns = library.fingerprints[:-1] * batch.rise[:, :-1]
    weighted = columns * weights
    alone = (weighted @ responses[..., None])[..., 0] / ((weighted * columns).sum(axis=2) + 1e-12)
    anchors = np.log(np.maximum(alone, 1e-12)) / library.slopes[:-1]
    anchors = anchors.clip(library.lowest[:-1], 1)
    heights = height_and_slope(library.engine.curve, anchors[..., None], library.bends[:-1])[0]
    ambient = np.broadcast_to(library.ambient, (len(responses), *library.ambient.shape))
    stack = np.concatenate([columns * heights, responses[:, None], ambient], axis=1)
    gram = (stack * weights) @ stack.mT
    cross, own = gram[:, count + 1 :, : count + 1], gram[:, count + 1 :, count + 1 :]
    explained = cross.mT @ np.linalg.solve(own + np.eye(len(library.ambient)), cross)
    return gram[:, : count + 1, : count + 1] - explained, anchors
