"""A beam search for the sets of gases that are worth a full fit.

The problem is made linear, with one weight for each channel, so that a set grows by one
Gauss-Jordan step on a Gram matrix, whatever the number of channels.
"""

from typing import NamedTuple

import numpy as np

from enose_daemon.inference.forward.batch import Batch
from enose_daemon.inference.forward.curves import height_and_slope
from enose_daemon.inference.forward.library import Library
from enose_daemon.types.data import Floats, Ints

_BEAM = 12
_SHORTLIST = 16
# Clean air and the best two single gases are always fitted.
_ALWAYS = 3
# For each gas that a later one has pushed far below its range.
_SHORTFALL_COST = 4.0
_NEVER = 1e30
_EARLIER = _NEVER * np.tri(_BEAM)


class _Beam(NamedTuple):
    """Sets of one size. Each is patterns x sets x ..."""

    members: Floats  # 1 for each gas in the set
    gram: Floats  # swept on them, so its last column holds their multiples
    costs: Floats


def shortlist(library: Library, batch: Batch) -> tuple[Ints, Floats]:
    """Gases and their starting levels, each patterns x sets x slots. Set 0 is clean air."""
    gram, anchors = _gram(library, batch)
    patterns, count = anchors.shape
    slopes = library.slopes[:-1]
    # The least that each gas is likely to be, as a multiple of its column.
    least = np.exp(slopes * (library.lowest[:-1] - library.blur[:-1] - anchors))[:, None] / 4
    beams = [_Beam(np.zeros((patterns, 1, count)), gram[:, None], np.zeros((patterns, 1)))]
    for size in range(library.slots):
        beams.append(_grown(library, beams[-1], size, least))
    members = np.concatenate([beam.members for beam in beams], axis=1)
    multiples = np.concatenate([beam.gram[..., -1] for beam in beams], axis=1)
    costs = np.concatenate(
        [beam.costs + cost for beam, cost in zip(beams, library.size_costs, strict=True)], axis=1
    )
    costs += _SHORTFALL_COST * np.vecdot(members, multiples < least)
    costs[:, 1:_ALWAYS] = -_NEVER / 2
    costs[:, 0] = -_NEVER
    rows = np.arange(patterns)[:, None]
    chosen = rows, costs.argsort(axis=1, kind="stable")[:, :_SHORTLIST]
    levels = anchors[:, None] + np.log(np.maximum(multiples[chosen], 2 * least)) / slopes
    present = members[chosen] * (costs[chosen] < _NEVER / 2)[..., None]
    gases = np.sort(np.where(present, np.arange(count), count))[..., : library.slots]
    levels = levels[rows[..., None], np.arange(gases.shape[1])[:, None], gases % count]
    return gases, np.minimum(np.maximum(levels, -12), 6) * (gases < count)


def _grown(library: Library, beam: _Beam, size: int, least: Floats) -> _Beam:
    """The best sets of one gas more."""
    members, gram, costs = beam
    patterns, sets, count = members.shape
    pivots = np.maximum(gram.diagonal(0, 2, 3), 1e-12)
    products = gram[..., -1]
    held = np.maximum(products / pivots, least)
    # Of the log evidence: the fit, and the share of the gas's range that the fit leaves open.
    sharpness = pivots * held * held
    grown = costs[..., None] + (sharpness + np.log1p(sharpness / library.precisions[:-1])) / 2
    # A set that an earlier member of the beam can also reach is left to that member.
    siblings = (members @ members.mT >= size - 1) * _EARLIER[:sets, :sets]
    grown = (grown - products * held + siblings @ members).reshape(patterns, -1)
    chosen: Ints = grown.argsort(axis=1, kind="stable")[:, :_BEAM]
    chosen += np.arange(0, grown.size, sets * count)[:, None]
    parents, gases = np.divmod(chosen, count)
    added = library.one_hot.take(gases, axis=0)
    row = gram.reshape(-1, count + 1).take(chosen, axis=0) / pivots.take(chosen)[..., None]
    gram = gram.reshape(-1, count, count + 1).take(parents, axis=0)
    gram -= (np.matvec(gram[..., :-1], added) - added)[..., None] * row[..., None, :]
    members = members.reshape(-1, count).take(parents, axis=0) + added
    return _Beam(members, gram, grown.take(chosen))


def _gram(library: Library, batch: Batch) -> tuple[Floats, Floats]:
    """Products of the gases' columns and the response, less what ambient change explains.

    Each column is the gas's response at the level, also returned, that suits it alone.
    """
    responses, count = batch.responses, library.count
    typical = np.abs(responses) / library.reach
    size = (np.sqrt(typical).sum(axis=1) / np.maximum(batch.live.sum(axis=1), 1)) ** 4
    strength = (responses**2 + size[:, None] * library.reach**2) / 2
    weights = (batch.live / (batch.noise + (library.spread + library.slack) * strength))[:, None]
    columns = library.fingerprints[:-1] * batch.rise[:, :-1]
    weighted = columns * weights
    alone = (weighted @ responses[..., None])[..., 0] / ((weighted * columns).sum(axis=2) + 1e-12)
    anchors = np.log(np.maximum(alone, 1e-12)) / library.slopes[:-1]
    anchors = anchors.clip(library.lowest[:-1], 1)
    heights = height_and_slope(library.engine.curve, anchors[..., None], library.bends[:-1])[0]
    ambient = np.broadcast_to(library.ambient, (len(responses), *library.ambient.shape))
    swayed = library.engine.sways * responses[:, None]
    stack = np.concatenate([columns * heights, responses[:, None], ambient, swayed], axis=1)
    gram = (stack * weights) @ stack.mT
    cross, own = gram[:, count + 1 :, : count + 1], gram[:, count + 1 :, count + 1 :]
    explained = cross.mT @ np.linalg.solve(own + np.eye(own.shape[1]), cross)
    return (gram[:, : count + 1, : count + 1] - explained)[:, :-1], anchors
