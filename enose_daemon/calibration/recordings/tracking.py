"""Examples moment by moment, from sensors too slow to settle between changes of the air."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.discriminant.tracking import FAINTEST, GAIN_SPREAD, come_singly
from enose_daemon.calibration.recordings.traces import Trace
from enose_daemon.stream.health import OPEN_FACTOR, full_scale_of
from enose_daemon.stream.level import response_of
from enose_daemon.stream.tracking import presence_features, window_means
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats, Ints
from enose_daemon.types.examples import Examples
from enose_daemon.types.stream import StreamSettings, Tracking

# In bins. A longer history learns the bench's schedule by heart, and reads worse.
EDGES = np.array([120, 64, 32, 16, 8, 4, 2, 0])
BINS_IN_A_GROUP = 800
# Between two runs, a baseline drifts about this much further than within one.
DRIFT_FACTOR = 2.0
MOST_ROWS = 40_000
# The detector also learns from fainter copies of the rows, and this share of them is flat.
RESTED_SHARE = 0.2


def tracking_examples(
    traces: Sequence[Trace],
    channels: tuple[str, ...],
    analytes: tuple[Analyte, ...],
    settings: StreamSettings,
    baselines: Sequence[Floats],
    visible_after: Floats,
) -> tuple[Examples, Tracking]:
    edges, full_scale = EDGES * settings.step, full_scale_of(settings)
    stride = max(2, sum(len(trace.bins) for trace in traces) // MOST_ROWS)
    means, amounts, moments = [], [], []
    for trace, baseline in zip(traces, baselines, strict=True):
        times = trace.bins.times
        responses = response_of(trace.bins.values, baseline, settings.response)
        responses[~(np.abs(responses) <= OPEN_FACTOR * full_scale)] = np.nan
        nows = times[times >= times[0] + edges[1]][::stride]
        means.append(window_means(times, responses, edges, nows))
        # A row is labelled with the air that the sensors can have seen by then.
        seen = [trace.amounts_at(nows - late)[:, gas] for gas, late in enumerate(visible_after)]
        amounts.append(np.transpose(seen))
        moments.append(nows)
    rows, present = np.concatenate(means), np.concatenate(amounts)
    drift = np.sqrt(settings.drift.diagonal())
    drifted = rows
    if come_singly(present):  # no mixture needs every level, so none that drifts is leaned on
        offsets = np.random.default_rng(1).normal(size=rows[:, :1].shape)
        drifted = rows + DRIFT_FACTOR * drift * offsets
    examples = Examples(
        channels,
        analytes,
        drifted[:, -1],
        present,
        groups=_groups(present, min(BINS_IN_A_GROUP // stride + 1, len(rows) // 20 + 1)),
        histories=drifted[:, :-1],
        kind="tracking",
        times=np.concatenate(moments),
        runs=np.repeat(np.arange(len(traces)), [len(each) for each in moments]),
    )
    noise = settings.noise / np.sqrt(-np.diff(EDGES))[:, None] / full_scale
    presence = _logistic(rows / full_scale, present.sum(axis=1) > 0, noise, drift / full_scale)
    return examples, Tracking(edges=edges, presence=presence)


def _groups(amounts: Floats, least_rows: int) -> Ints:
    """Stretches of time that are cut only where a gas comes, so that no exposure is in two."""
    onsets = np.flatnonzero((np.diff(amounts, axis=0) > 0).any(axis=1)) + 1
    cuts = [0]
    for onset in onsets.tolist():
        if onset - cuts[-1] >= least_rows * 0.9:
            cuts.append(onset)
    return np.searchsorted(cuts, np.arange(len(amounts)), side="right") - 1


def _logistic(scaled: Floats, present: Bools, noise: Floats, drift: Floats) -> Floats:
    """Weights for the log-odds of gas. `noise` is each window's, and `drift` the baseline's."""
    from sklearn.linear_model import LogisticRegression

    # The field has fainter exposures than the bench, and air that has long been clean.
    rng = np.random.default_rng(0)
    shares = FAINTEST ** rng.random((len(scaled), 1, 1))
    is_lost = np.linalg.norm(shares * scaled / noise, axis=(1, 2)) < 2 * np.sqrt(noise.size)
    shares[is_lost | (rng.random(len(scaled)) < RESTED_SHARE)] = 0
    gains = np.exp(GAIN_SPREAD * rng.normal(size=scaled[:, :1].shape))
    fainter = gains * shares * scaled + np.sqrt(1 - shares**2) * noise * rng.normal(
        size=scaled.shape
    )
    fainter += drift * rng.random(shares.shape) * rng.normal(size=scaled[:, :1].shape)
    features = presence_features(np.concatenate([scaled, fainter]))
    fit = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
    return fit.fit(features, np.r_[present, present & shares.ravel().astype(bool)]).coef_[0]
