"""A model's remembered examples, as an aged array or a second unit would answer them."""

from dataclasses import replace

import numpy as np

from enose_daemon.calibration.discriminant.tracking import amount_terms
from enose_daemon.types.data import Bools, Floats
from enose_daemon.types.discriminant import DiscriminantEngine
from enose_daemon.types.examples import Examples

TWINS = 5
LEAST_SPAN = 0.05  # a share of a channel's variance
# The most and the least that one channel's gain is expected to stray from the array's.
GAIN_SPREAD = 0.3
LEAST_GAIN_SPREAD = 0.05


def with_memory(engine: DiscriminantEngine, examples: Examples, stale: Bools) -> Examples:
    """The engine's examples, brought to the new gains, and then the new `examples`.

    `examples.analytes` starts with the engine's. Remembered rows of `stale` analytes are left out.
    """
    memory, channels = engine.memory, len(examples.channels)
    amounts = np.pad(memory.amounts, ((0, 0), (0, len(stale) - memory.amounts.shape[1])))
    kept = ~amounts[:, stale].any(axis=1)
    amounts, frames = amounts[kept], memory.inputs[kept].reshape(-1, engine.frames, channels)
    if memory.kind == "tracking":
        gains, offsets = _gains_and_offsets(frames[:, -1], amounts, examples)
        frames = frames * gains + offsets
    else:
        frames = frames * _gains(frames[:, -1], amounts, examples)
    histories = None
    if engine.frames > 1 and examples.histories is not None:
        histories = np.concatenate([frames[:, :-1], examples.histories])
    ages = np.zeros(len(amounts)) if memory.ages is None else memory.ages[kept]
    taus = engine.time_constants
    return replace(
        examples,
        responses=np.concatenate([frames[:, -1], examples.responses]),
        amounts=np.concatenate([amounts, examples.amounts]),
        groups=np.arange(len(amounts) + len(examples)),
        ages=np.r_[ages, np.full(len(examples), ages.max(initial=0) + 1)],
        histories=histories,
        times=None,
        runs=None,
        time_constants=None if taus is None else np.tile(taus, (len(stale), 1)),
    )


def gains_since(engine: DiscriminantEngine, examples: Examples) -> Floats:
    """Each channel's response in `examples`, over that in the engine's own of the same gases."""
    memory, more = engine.memory, len(examples.analytes) - engine.memory.amounts.shape[1]
    responses = memory.inputs[:, -len(examples.channels) :]
    return _gains(responses, np.pad(memory.amounts, ((0, 0), (0, more))), examples)


def _gains_and_offsets(
    responses: Floats, amounts: Floats, examples: Examples
) -> tuple[Floats, Floats]:
    """Sensors that never recover have no true zero, so each recording has a baseline of its own."""
    tops = amounts.max(axis=0)
    familiar = ~examples.amounts[:, tops == 0].any(axis=1)
    curves = np.linalg.lstsq(amount_terms(amounts, tops), responses)[0]
    expected = amount_terms(examples.amounts[familiar], tops) @ curves
    gains, offsets = np.ones(responses.shape[1]), np.zeros(responses.shape[1])
    for channel, (old, new) in enumerate(
        zip(expected.T, examples.responses[familiar].T, strict=True)
    ):
        old, new = old[np.isfinite(new)], new[np.isfinite(new)]
        if len(old):
            # Where the new exposures span little of the old ones, the gain stays near 1.
            prior = LEAST_SPAN * responses[:, channel].var() + 1e-300
            gains[channel] = (np.mean((old - old.mean()) * new) + prior) / (old.var() + prior)
            offsets[channel] = new.mean() - gains[channel] * old.mean()
    return gains, offsets


def _gains(responses: Floats, amounts: Floats, examples: Examples) -> Floats:
    """Each channel's new response over its old one, from exposures to the same gases."""
    pairs = []
    for response, amount in zip(examples.responses, examples.amounts, strict=True):
        same = np.flatnonzero(((amounts > 0) == (amount > 0)).all(axis=1))[::-1]
        if amount.any() and len(same):
            ratios = np.log(amounts[same][:, amount > 0] / amount[amount > 0])
            twins = np.argsort(np.abs(ratios).sum(axis=1), kind="stable")[:TWINS]
            # Between a linear film and a square-root metal oxide.
            scaled = responses[same[twins]] * np.exp(-0.75 * ratios[twins].mean(axis=1))[:, None]
            pairs.append((scaled.mean(axis=0), response, _scatter(scaled)))
    if not pairs:
        return np.ones(responses.shape[1])
    old, new, scatter = np.array(pairs).swapaxes(0, 1)
    live = np.isfinite(new)
    size = np.sqrt((old**2).mean(axis=0)) + 1e-300
    old, new, scatter = np.where(live, np.array([old, new, scatter]) / size, 0)
    # Strong and weak exposures say as much of a gain.
    lengths = np.linalg.norm(old, axis=1, keepdims=True) + 1e-300
    old, new, scatter = np.array([old, new, scatter]) / lengths
    power = (old**2).sum(axis=0) + 1e-12
    measured = (old * new).sum(axis=0) / power
    common = float(np.median(measured[live.any(axis=0)])) if live.any() else 1.0
    noise = ((new - measured * old) ** 2).sum() / max(live.sum() - len(power), 1)
    # One exposure cannot show its own scatter, which must not be taken for a change of gain.
    noise = max(noise, common**2 * (scatter**2).sum() / max(live.sum(), 1))
    spread = np.average((measured - common) ** 2, weights=power) - noise / power.mean()
    spread = np.clip(spread, (LEAST_GAIN_SPREAD * common) ** 2, (GAIN_SPREAD * common) ** 2)
    trust = power / (power + noise / (spread or 1) + 1e-9)
    return common + trust * (measured - common)


def _scatter(responses: Floats) -> Floats:
    """Each channel's standard deviation between like responses, once their sizes are matched."""
    mean = responses.mean(axis=0)
    sizes = np.linalg.norm(responses, axis=1, keepdims=True) + 1e-300
    return (responses * np.linalg.norm(mean) / sizes).std(axis=0, ddof=min(len(responses) - 1, 1))
