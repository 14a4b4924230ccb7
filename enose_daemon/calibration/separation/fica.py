"""Fingerprint-based ICA, as in Mahadevan's thesis (2009)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from enose_daemon.calibration.separation.preprocessing import Normalisation, normalise
from enose_daemon.types.data import Bools, Floats, Ints


@dataclass(frozen=True)
class Fica:
    """How the responses are laid out, and how they are prepared."""

    types: Sequence[str] | None = None  # each channel's sensor type; None if no two are copies
    repeats: int = 1  # this many consecutive rows measure one mixture
    normalisation: Normalisation = "none"
    clean_air: float = 0.0  # the response to no gas

    def on_channels(self, kept: Bools) -> "Fica":
        return replace(self, types=self.types and list(compress(self.types, kept)))

    def sample(self, rows: int, most: int) -> Ints:
        """About `most` of `rows` row numbers, in whole mixtures."""
        mixtures = np.random.default_rng(0).permutation(rows // self.repeats)
        chosen = np.sort(mixtures[: max(most // self.repeats, 40)])
        return (chosen[:, None] * self.repeats + np.arange(self.repeats)).ravel()

    def fingerprints(self, responses: Floats, count: int) -> Floats | None:
        """`count` fingerprints, without drift. None if the data hold fewer independent signals."""
        filled = _fill_dead(responses)
        array = filled[:, _copies_by_type(self.types or range(responses.shape[1]))]
        normalised, type_scale = normalise(array, self.normalisation)
        signals = fingerprint_transform(normalised, self.repeats)
        available = np.linalg.matrix_rank(signals - signals.mean(axis=1, keepdims=True))
        # FastICA's whitening is the PCA that removes the copies.
        if available < count or not (ica := fast_ica(signals.T, min(count + 1, available))):
            return None
        sources = ica.transform(signals.T).T * np.repeat(type_scale, self.repeats)

        # ICA loses each source's sign, scale and offset. The raw responses give them back.
        mixtures = fingerprint_transform(array.mean(axis=1, keepdims=True), self.repeats)
        amounts = _centred(mixtures) @ np.linalg.pinv(_centred(sources))
        if len(sources) > count:
            amounts = np.delete(amounts, self._drift(sources, amounts), axis=1)
        means = filled.reshape(len(mixtures), self.repeats, -1).mean(axis=1) - self.clean_air
        return np.linalg.lstsq(amounts, means)[0] * amounts.mean(axis=0)[:, None]

    def _drift(self, sources: Floats, amounts: Floats) -> int:
        """Drift moves between repeats. With no repeats, it is what adds least on average."""
        if self.repeats == 1:
            return int(np.abs(amounts.mean(axis=0) * sources.std(axis=1)).argmin())
        within_types = sources.reshape(len(sources), -1, self.repeats).var(axis=2).mean(axis=1)
        return int((within_types / sources.var(axis=1)).argmax())


def fingerprint_transform(array: Floats, repeats: int) -> Floats:
    """Rows x copies x types, as one signal for each mixture and copy.

    A signal holds the first type's repeats, then the second's, and so on.
    """
    _, copies, types = array.shape
    by_mixture = array.reshape(-1, repeats, copies, types)
    return by_mixture.transpose(0, 2, 3, 1).reshape(-1, types * repeats)


def fast_ica(samples: Floats, count: int, contrast: object = "logcosh") -> FastICA | None:
    """None if it diverges, as it can on a handful of samples."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        # With a few dozen samples the rotation often never settles exactly.
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            ica = FastICA(count, fun=contrast, max_iter=100, random_state=0).fit(samples)
        except ValueError:
            return None
    # Unmixing loses rank when the iteration has collapsed.
    return ica if np.allclose(ica.components_ @ ica.mixing_, np.eye(count), atol=1e-3) else None


def _copies_by_type(types: Sequence[object]) -> Ints:
    """Channel numbers, copies x types. A type with fewer copies than others repeats its own."""
    channels: dict[object, list[int]] = {}
    for channel, kind in enumerate(types):
        channels.setdefault(kind, []).append(channel)
    most = max(map(len, channels.values()))
    return np.array([np.resize(copies, most) for copies in channels.values()]).T


def _fill_dead(responses: Floats) -> Floats:
    alive = np.isfinite(responses)
    means = np.nansum(responses, axis=0) / np.maximum(alive.sum(axis=0), 1)
    return np.where(alive, responses, means)


def _centred(rows: Floats) -> Floats:
    return rows - rows.mean(axis=1, keepdims=True)
