"""A source joins a model as an analyte that has a name and no amounts."""

import numpy as np

from enose_daemon.calibration.forward.adapt import with_fingerprint
from enose_daemon.files.labels import is_clean_air, label_key
from enose_daemon.types.analyte import Analyte
from enose_daemon.types.data import Floats
from enose_daemon.types.errors import InputError
from enose_daemon.types.model import Model
from enose_daemon.types.stream import StreamSettings


def with_named_source(model: Model, name: str, fingerprint: Floats) -> Model:
    """`fingerprint` is its mean response, with NaN for a channel that never measured it."""
    if not name or not name.isprintable() or is_clean_air(name):
        raise InputError(f"{name!r} cannot be the name of a gas")
    if label_key(name) in {label_key(analyte.name) for analyte in model.analytes}:
        raise InputError(
            f"already has {name}. If that gas now reads as unknown, the array has changed: "
            "extend the model with new exposures to it"
        )
    if model.engine.kind != "forward":
        raise InputError(
            "a discriminant model cannot learn a gas from its fingerprint alone. "
            "Record exposures to it with `enose record`, and extend the model with them"
        )
    dead, known = np.isnan(fingerprint), model.engine.fingerprints
    # For a channel that was dead, guess from the known gases, and say that it is a guess.
    weights = np.linalg.lstsq(known[:, ~dead].T, fingerprint[~dead], rcond=0.1)[0]
    fingerprint = np.where(dead, weights @ known, fingerprint)
    engine = with_fingerprint(model.engine, fingerprint)
    engine.errors[-1, dead] = np.abs(fingerprint).max()

    stream = model.stream
    if isinstance(stream, StreamSettings):
        usual = np.median(stream.time_constants, axis=0)
        grown = {
            "gases": np.vstack([stream.gases, fingerprint]),
            "time_constants": np.vstack([stream.time_constants, usual]),
        }
        stream = stream.model_copy(update=grown)
    analytes = (*model.analytes, Analyte(name=name))
    return model.model_copy(update={"analytes": analytes, "engine": engine, "stream": stream})
