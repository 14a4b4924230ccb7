"""A regression for each analyte, tested on stretches of time that it was not fitted to."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from enose_daemon.calibration.choice import Choice
from enose_daemon.calibration.colocation.pairing import amounts_of, merged_analytes
from enose_daemon.calibration.colocation.scores import score_amounts
from enose_daemon.inference.colocation import estimates, filled, levels_of
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.colocation import CLIMATE_INPUTS, ColocationEngine, Forest, Regression
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.examples import Examples
from enose_daemon.types.model import Model
from enose_daemon.types.progress import Progress

FOLDS = 5
LEAST_PAIRS = 48
MOST_KEPT = 4000  # of the earlier visits' samples
LEAST_EXPLAINED = 0.5  # of an analyte's variance, below which its fit is called poor
# The power law and the forest fail in different ways as the sensors drift, so their mean is the
# default. Another blend must be clearly better, as the linear fit is for electrochemical cells.
_BLENDS = {
    "power law and forest": (0, 0.5, 0.5),
    "linear fit": (1, 0, 0),
    "power law": (0, 1, 0),
    "linear fit and forest": (0.5, 0, 0.5),
}
_CLEARLY_BETTER = 0.8
_VALIDATION = f"{FOLDS} stretches of time, each held out in turn"
_RIDGE = 0.003  # the variance of each input's error, as a share of the input's own
_TREES, _MOST_LEAVES, _LEAST_IN_A_LEAF = 30, 256, 3
_CLIMATE_KNEE = 1000.0  # so large that a climate's level is linear


def fit_colocation(examples: Examples, progress: Progress, like: Model | None = None) -> Choice:
    """With `like`, the examples are a later visit, and the scores are of that visit alone."""
    knees = (
        like.engine.knees
        if like and like.engine.kind == "colocation"
        else _knees(examples.responses)
    )
    examples = _usable(examples)
    levels, amounts, analytes = (
        levels_of(examples.responses, knees),
        examples.amounts,
        examples.analytes,
    )
    earlier = 0
    if like:
        levels, amounts, analytes, earlier = _with_earlier_visits(like, levels, examples)
    is_new = np.arange(len(levels)) >= earlier
    mean, covariance = _spread(levels)
    levels, distances = _completed(levels, mean, covariance)
    # The latest visit weighs at least as much as all the earlier ones.
    weights = np.where(is_new, max(1, earlier / is_new.sum()), 1.0)
    regressions, held_out, methods, ranged = [], np.full(amounts.shape, np.nan), [], []
    for column, analyte in enumerate(analytes):
        progress("fitting to the reference", column / len(analytes))
        rows = np.isfinite(amounts[:, column])
        truth = amounts[rows, column]
        if rows.sum() < LEAST_PAIRS or not np.ptp(truth):
            raise InputError(
                f"{analyte.name} needs {LEAST_PAIRS} readings of the reference that differ, beside "
                f"sound samples, and has {rows.sum()}. Or give --role '{analyte.name}=ignore'"
            )
        tested = is_new[rows] if is_new[rows].sum() >= FOLDS else rows[rows]
        regression, read, method = _cross_validated(
            levels[rows], truth, weights[rows], knees, tested
        )
        held_out[rows, column] = read
        regressions.append(regression)
        methods.append(method)
        ranged.append(_with_range(analyte, truth, read))
    engine = ColocationEngine(
        knees=knees,
        regressions=tuple(regressions),
        mean=mean,
        covariance=covariance,
        usual_distance=float(np.quantile(distances, 0.99)),
        inputs=np.sinh(levels) * knees,
        amounts=amounts,
    )
    told = {"method": ", ".join(dict.fromkeys(methods)), "validation": _VALIDATION}
    scores = score_amounts(ranged, amounts, held_out).model_copy(update=told)
    return Choice(engine, tuple(ranged), scores, _cautions(examples, ranged, amounts, held_out))


def _knees(inputs: Floats) -> Floats:
    """A channel that keeps its sign is read on a logarithmic scale, and others on a linear one."""
    values = np.ma.masked_invalid(inputs)
    size = np.ma.median(np.abs(values), axis=0).filled(1.0)
    keeps_sign = ((values > 0).mean(axis=0).filled(0) - 0.5) ** 2 > 0.24
    knees = np.where(keeps_sign, size / 100, 10 * np.abs(values).max(axis=0).filled(1.0))
    knees[-len(CLIMATE_INPUTS) :] = _CLIMATE_KNEE
    return np.where(knees > 0, knees, 1.0)


def _usable(examples: Examples) -> Examples:
    """Without the rows that lack a channel which most rows have."""
    is_finite = np.isfinite(examples.responses[:, : -len(CLIMATE_INPUTS)])
    rows = is_finite.sum(axis=1) > 0
    if rows.any():
        rows &= is_finite[:, is_finite[rows].mean(axis=0) > 0.8].all(axis=1)
    if rows.sum() < LEAST_PAIRS / 2:
        raise InputError(
            f"only {rows.sum()} readings of the reference have sound samples beside them"
        )
    return examples[rows]


def _spread(levels: Floats) -> tuple[Floats, Floats]:
    """An input that never varied, or never came, gets a wide spread and so counts for nothing."""
    values = np.ma.masked_invalid(levels)
    mean = values.mean(axis=0).filled(0.0)
    covariance = np.cov(np.nan_to_num(levels - mean), rowvar=False)
    variances = np.diag(covariance)
    return mean, covariance + np.diag(np.where(variances > 1e-18, _RIDGE * variances, 1e6))


def _completed(levels: Floats, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    complete, distances = levels.copy(), np.zeros(len(levels))
    kinds = np.unique(np.isfinite(levels), axis=0, return_inverse=True)[1]
    for rows in (kinds == kind for kind in np.unique(kinds)):
        complete[rows], _, distances[rows] = filled(levels[rows], mean, covariance)
    return complete, distances


def _with_earlier_visits(
    model: Model, levels: Floats, examples: Examples
) -> tuple[Floats, Floats, tuple[Analyte, ...], int]:
    """The earlier samples come first, each channel moved by what it has drifted since."""
    engine = model.engine
    assert engine.kind == "colocation"
    analytes = merged_analytes([model.analytes, examples.analytes])
    earlier = levels_of(engine.inputs[-MOST_KEPT:], engine.knees)
    old = amounts_of(analytes, model.analytes, engine.amounts[-MOST_KEPT:])
    new = amounts_of(analytes, examples.analytes, examples.amounts)
    levels, amounts = np.vstack([earlier, levels]), np.vstack([old, new])
    is_new = np.arange(len(levels)) >= len(earlier)
    shared = amounts[
        :, (np.isfinite(old).mean(axis=0) > 0.3) & (np.isfinite(new).mean(axis=0) > 0.3)
    ]
    gases = np.log(shared + 0.1 * np.nanmean(shared, axis=0))
    climate = levels[:, -len(CLIMATE_INPUTS) :]
    climate = climate[:, np.isfinite(climate[is_new]).mean(axis=0) > 0.5]
    design = np.column_stack([is_new, np.ones(len(levels)), gases, climate])
    for channel in range(len(model.channels)):
        rows = np.isfinite(design).all(axis=1) & np.isfinite(levels[:, channel])
        if (rows & is_new).any() and (rows & ~is_new).any():
            levels[~is_new, channel] += np.linalg.lstsq(design[rows], levels[rows, channel])[0][0]
    return levels, amounts, analytes, len(earlier)


def _cross_validated(
    levels: Floats, truth: Floats, weights: Floats, knees: Floats, tested: Bools
) -> tuple[Regression, Floats, str]:
    """The regression, its held-out amounts (NaN for a row that was not tested), and its name."""
    members = np.full((3, len(truth)), np.nan)
    for test in np.array_split(np.flatnonzero(tested), FOLDS):
        train = np.setdiff1d(np.arange(len(truth)), test)
        fold = _regression(levels[train], truth[train], weights[train], knees)
        members[:, test] = estimates(fold, levels[test], knees, truth[train].max())
    misses = [np.nanmean(np.abs(np.array(s) @ members - truth)) for s in _BLENDS.values()]
    method = list(_BLENDS)[int(np.argmin([_CLEARLY_BETTER * misses[0], *misses[1:]]))]
    regression, shares = (
        _regression(levels, truth, weights, knees),
        np.array(_BLENDS[method], float),
    )
    read = shares @ members
    errors = np.log((truth + regression.offset) / (read + regression.offset))
    low, high = np.nanquantile(errors, [0.05, 0.95]).tolist()
    update = {"shares": shares, "errors": (min(low, -1e-3), max(high, 1e-3))}
    return regression.model_copy(update=update), read, method


def _regression(levels: Floats, truth: Floats, weights: Floats, knees: Floats) -> Regression:
    offset = 0.1 * float(truth.mean()) or 1.0
    trees = ExtraTreesRegressor(
        _TREES, min_samples_leaf=_LEAST_IN_A_LEAF, max_leaf_nodes=_MOST_LEAVES, random_state=0
    )
    trees.fit(levels, truth / offset, weights)
    return Regression(
        offset=offset,
        linear=_ridge(np.sinh(levels) * knees, truth, weights),
        power_law=_ridge(levels, np.log(truth + offset), weights),
        forest=_flattened(trees, offset),
        shares=np.zeros(3),
        errors=(0.0, 0.0),
    )


def _ridge(inputs: Floats, target: Floats, weights: Floats) -> Floats:
    """The intercept, and then the coefficients."""
    table = np.column_stack([inputs, target])
    mean, covariance = np.average(table, 0, weights), np.cov(table, rowvar=False, aweights=weights)
    varies = np.ptp(inputs, axis=0) > 1e-9 * np.abs(inputs).max(axis=0)
    gram = covariance[:-1, :-1][np.ix_(varies, varies)]
    slopes = np.zeros(len(varies))
    slopes[varies] = np.linalg.solve(
        gram + _RIDGE * np.diag(np.diag(gram)), covariance[:-1, -1][varies]
    )
    return np.array([mean[-1] - mean[:-1] @ slopes, *slopes])


def _flattened(forest: ExtraTreesRegressor, scale: float) -> Forest:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return Forest(
        roots=roots.astype(np.int32),
        inputs=np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int32),
        thresholds=np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
        children=np.vstack(children).astype(np.int32),
        values=np.concatenate([scale * tree.value.ravel() for tree in trees]).astype(np.float32),
    )


def _with_range(analyte: Analyte, truth: Floats, read: Floats) -> Analyte:
    """The detection limit is three times the held-out error in the cleanest quarter of the air."""
    tested = np.isfinite(read)
    errors = (read - truth)[tested & (truth <= np.quantile(truth[tested], 0.25))]
    limit = 3 * float(np.sqrt(np.mean(errors**2)))
    low, high = float(truth[truth > 0].min()), float(truth.max())
    return analyte.model_copy(update={"low": low, "high": high, "detection_limit": limit})


def _cautions(
    examples: Examples, analytes: Sequence[Analyte], truth: Floats, read: Floats
) -> tuple[str, ...]:
    cautions = []
    for analyte, amounts, readings in zip(analytes, truth.T, read.T, strict=True):
        tested = np.isfinite(readings)
        explained = 1 - np.mean((readings - amounts)[tested] ** 2) / (amounts[tested].var() or 1)
        if explained < LEAST_EXPLAINED:
            cautions.append(
                f"The sensors explain {max(0, explained):.0%} of the variance of {analyte.name}, "
                "so do not rely on it. Check that both clocks are in one time zone, and that a "
                "sensor sees this gas."
            )
    climate = examples.responses[:, -len(CLIMATE_INPUTS) :].T
    if absent := [
        name for name, x in zip(CLIMATE_INPUTS, climate, strict=True) if np.isnan(x).all()
    ]:
        cautions.append(
            f"The recording has no {' or '.join(absent)}, so the weather will read as gas."
        )
    return (
        *cautions,
        "The intervals widen with age. Visit the reference each season, and --extend.",
    )
