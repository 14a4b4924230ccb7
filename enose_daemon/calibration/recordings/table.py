"""The stream's settings when only steady responses are known."""

import numpy as np

from enose_daemon.calibration.recordings.clean_air import DRIFT_SECONDS
from enose_daemon.stream.bins import CLIMATE_COLUMNS
from enose_daemon.types.data import Floats
from enose_daemon.types.examples import Examples
from enose_daemon.types.stream import Response, StreamSettings

STEP_SECONDS = 1.0
TIME_CONSTANT = 30.0
CARRYOVER = 0.25
# As shares of the weakest gas at the top of its range. The trend is for each second.
LEAST_NOISE, WANDER, DRIFT, TREND = 0.005, 0.01, 0.02, 0.03 / 86_400


def settings_from_table(examples: Examples, response: Response) -> StreamSettings:
    gases = gas_responses(examples.responses, examples.amounts)
    weakest = weakest_response(gases)
    noise = LEAST_NOISE * weakest
    return StreamSettings(
        response=response,
        measured=False,
        step=STEP_SECONDS,
        gases=gases,
        time_constants=np.full(gases.shape, TIME_CONSTANT),
        carryover=CARRYOVER,
        noise=noise,
        least_noise=noise,
        noise_exceeds_lsb=np.zeros(len(noise), np.bool_),
        wander=guessed_covariance(WANDER * weakest),
        drift=guessed_covariance(DRIFT * weakest),
        drift_seconds=DRIFT_SECONDS,
        trend=guessed_covariance(TREND * weakest),
        climate=np.zeros((CLIMATE_COLUMNS, len(noise))),
    )


def gas_responses(responses: Floats, amounts: Floats) -> Floats:
    """Each gas's response at its highest amount, by weighted least squares in each channel."""
    shares = amounts / amounts.max(axis=0).clip(1e-300)
    weights = np.isfinite(responses) / (shares.sum(axis=1, keepdims=True) + 0.1)
    gram = np.einsum("rc,rg,rh->cgh", weights, shares, shares, optimize=True)
    moments = (weights * np.nan_to_num(responses, posinf=0, neginf=0)).T @ shares
    return np.linalg.solve(gram + 1e-6 * np.eye(shares.shape[1]), moments[..., None])[..., 0].T


def weakest_response(gases: Floats) -> Floats:
    """For each channel, the size that the weakest gas would have there if it were typical."""
    by_channel = np.sqrt((gases**2).mean(axis=0))
    by_channel = np.maximum(by_channel, 1e-3 * np.median(by_channel[by_channel > 0]))
    by_gas = np.sqrt(((gases / by_channel) ** 2).mean(axis=1))
    return by_channel * by_gas[by_gas > 0].min()


def guessed_covariance(sizes: Floats) -> Floats:
    """Each channel moves this much alone, and as much again together with the others."""
    return np.diag(sizes**2) + np.outer(sizes, sizes)
