"""Examples moment by moment, from sensors that the gas outpaces."""

from collections.abc import Sequence

import numpy as np

from enose_daemon.calibration.recordings.traces import Trace
from enose_daemon.stream.baseline import Baseline
from enose_daemon.stream.health import OPEN_FACTOR, reach_of
from enose_daemon.stream.tracking import presence_features, window_means
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.stream import StreamSettings, Tracking

# In bins. A longer history learns the bench's schedule by heart, and reads worse.
EDGES = np.array([120, 64, 32, 16, 8, 4, 2, 0])
BINS_IN_A_GROUP = 800
MOST_ROWS = 40_000


def tracking_examples(
    traces: Sequence[Trace],
    channels: tuple[str, ...],
    analytes: tuple[Analyte, ...],
    settings: StreamSettings,
    level: Floats,
    visible_after: Floats,
) -> tuple[Examples, Tracking]:
    edges, reach = EDGES * settings.step, reach_of(settings)
    stride = max(2, sum(len(trace.bins) for trace in traces) // MOST_ROWS)
    means, amounts = [], []
    for trace in traces:
        times = trace.bins.times
        responses = Baseline.at(level).response(trace.bins.values, settings)
        responses[~(np.abs(responses) <= OPEN_FACTOR * reach)] = np.nan
        nows = times[times >= times[0] + edges[0]][::stride]
        means.append(window_means(times, responses, edges, nows))
        # A row is labelled with the air that the sensors can have seen by then.
        seen = [trace.amounts_at(nows - late)[:, gas] for gas, late in enumerate(visible_after)]
        amounts.append(np.transpose(seen))
    rows, present = np.concatenate(means), np.concatenate(amounts)
    groups = np.arange(len(rows)) // min(BINS_IN_A_GROUP // stride + 1, len(rows) // 8 + 1)
    examples = Examples(
        channels, analytes, rows[:, -1], present, groups, histories=rows[:, :-1], kind="tracking"
    )
    presence = _logistic(presence_features(np.nan_to_num(rows / reach)), present.sum(axis=1) > 0)
    return examples, Tracking(level=level, edges=edges, presence=presence)


def _logistic(features: Floats, present: Bools) -> Floats:
    """Weights for the log-odds of gas."""
    from sklearn.linear_model import LogisticRegression

    # A flat zero is clean air, whatever the bench had.
    features = np.concatenate([features, np.eye(features.shape[1])[[-1] * (len(features) // 10)]])
    present = np.pad(present, (0, len(features) - len(present)))
    fit = LogisticRegression(C=100, fit_intercept=False, solver="newton-cholesky")
    return fit.fit(features, present).coef_[0]
