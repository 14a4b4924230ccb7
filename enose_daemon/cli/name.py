"""`enose name`."""

from pathlib import Path
from typing import Any

import numpy as np

from enose_daemon.calibration.separation.naming import with_named_source
from enose_daemon.cli.common.target import KeyFile, address_of
from enose_daemon.client import NoAnswerError, request
from enose_daemon.files.model_file import read_model, write_model
from enose_daemon.service.config import load_config
from enose_daemon.service.state import read_state
from enose_daemon.service.unknowns.tracking import Unknowns
from enose_daemon.service.wording import printable
from enose_daemon.types.errors import InputError, blaming


def name(config: Path, source: str, analyte: str, *, key: KeyFile = None) -> None:
    """Turn a recurring unknown gas into a named analyte of the config's model.

    It has no amounts, and so raises no alarm, until the model is extended with exposures to it.

    Parameters
    ----------
    config
        The daemon's config. A daemon that is running takes the new model at once.
    source
        The unknown gas, as `enose status` lists it: "unknown A", or just A.
    analyte
        Its name from now on.
    """
    settings = load_config(config)
    model = read_model(settings.model)
    met = Unknowns(model, read_state(settings.state_dir).unknowns).status()
    found = _find(met, source, config)
    fingerprint = np.array([found["fingerprint"].get(each, np.nan) for each in model.channels])
    with blaming(settings.model):
        named = with_named_source(model, analyte.strip(), fingerprint)
    write_model(settings.model, named)
    print(printable(f"{found['name']} is now {analyte}, from {found['times_seen']} events."))
    print(
        "It raises no alarm until `enose calibrate --extend` gives it amounts, and it has a limit."
    )
    try:
        request(address_of(str(config), key), "reload")
    except NoAnswerError:
        print(f"No daemon answered. It will read {settings.model} when it starts.")


def _find(met: list[dict[str, Any]], source: str, config: Path) -> dict[str, Any]:
    wanted = source.strip().casefold()
    for each in met:
        if each["name"].casefold() in (wanted, f"unknown {wanted}"):
            return each
    names = ", ".join(each["name"] for each in met) or "none"
    raise InputError(f"{config}: no unknown gas is called {source!r}. The daemon has met: {names}")
