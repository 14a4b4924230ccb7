"""The published LM-NLS (Zhou and others, 2006) on SciPy: the baseline for our solver."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.optimize import least_squares

from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples

PAPER_BAND = 0.05

Fits = list[tuple[float, Floats]]


@dataclass(frozen=True)
class JplModel:
    """`y = linear x + square x^2`, weighted, with x as a share of the top of each range."""

    linear: Floats  # channels x analytes
    square: Floats
    weights: Floats
    lows: Floats
    tops: Floats


def jpl_fit(examples: Examples) -> JplModel:
    """The paper set its weights by hand; these are one over each channel's misfit."""
    tops = examples.amounts.max(axis=0)
    shares = examples.amounts / tops
    design = np.hstack([shares, shares**2])
    terms = np.linalg.lstsq(design, examples.responses)[0]
    weights = 1 / (examples.responses - design @ terms).std(axis=0)
    linear, square = np.hsplit(terms.T * weights[:, None], 2)
    return JplModel(linear, square, weights, np.where(shares > 0, shares, 1).min(axis=0), tops)


def jpl_solve(model: JplModel, response: Floats, band: float = PAPER_BAND, most: int = 3) -> Floats:
    """The amount of each analyte."""
    return jpl_choose(model, jpl_fits(model, response), band, most)


def jpl_fits(model: JplModel, response: Floats) -> Fits:
    """The sum of squares and the shares of clean air, then of the fit from each start.

    A start's own gases are the unknowns. With all of them free, every start would end at the
    same dense fit, and the rule that favours few gases would have nothing to choose from.
    """
    target = response * model.weights
    fits = [(float(target @ target), np.zeros_like(model.tops))]
    for gases, start in _starts(model):
        terms = model.linear[:, gases], model.square[:, gases], target
        fit = least_squares(_residuals, start, _jacobian, method="lm", args=terms)
        shares = np.zeros_like(model.tops)
        # The paper counts a gas from about a tenth of the least amount that it was tested at.
        shares[gases] = np.where(fit.x >= model.lows[gases] / 10, fit.x, 0)
        fits.append((float((_residuals(shares[gases], *terms) ** 2).sum()), shares))
    return fits


def jpl_choose(model: JplModel, fits: Fits, band: float, most: int) -> Floats:
    """Fewer gases win while their sum of squares is within `band` of the best so far."""
    least, best = fits[0]
    for squares, shares in fits[1:]:
        count, held = np.count_nonzero(shares), np.count_nonzero(best)
        if (
            (squares < least and count <= held)
            or (squares < least * (1 + band) and count < held)
            or (squares < least * (1 - band) and count <= most)
        ):
            least, best = squares, shares
    return best * model.tops


def jpl_right(model: JplModel, fits: list[Fits], truth: Floats, band: float, most: int) -> float:
    """The paper's criterion: the share of rows with the right gases, each within 50 %."""
    found = np.array([jpl_choose(model, each, band, most) for each in fits])
    return float((np.abs(found - truth) <= truth / 2).all(axis=1).mean())


def _starts(model: JplModel) -> Iterator[tuple[list[int], Floats]]:
    """Each gas at five amounts, each pair as low and high, and all at five: 197 for twelve."""
    gases = list(range(len(model.tops)))
    ladder = np.linspace(model.lows, 1, 5)
    for gas in gases:
        yield from (([gas], step[[gas]]) for step in ladder)
    for low, high in permutations(gases, 2):
        yield [low, high], np.array([model.lows[low], 1])
    yield from ((gases, step) for step in ladder)


def _residuals(shares: Floats, linear: Floats, square: Floats, target: Floats) -> Floats:
    return linear @ shares + square @ (shares * shares) - target


def _jacobian(shares: Floats, linear: Floats, square: Floats, _target: Floats) -> Floats:
    return linear + 2 * square * shares
