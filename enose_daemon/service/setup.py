"""A config with its model, checked against each other."""

from dataclasses import dataclass
from pathlib import Path

from enose_daemon.alarms.limits import check_limits
from enose_daemon.files.model_file import read_model
from enose_daemon.service.config import Config, load_config
from enose_daemon.service.validation import suggestion
from enose_daemon.stream.opening import open_stream
from enose_daemon.types.errors import InputError, blaming
from enose_daemon.types.model import Model


@dataclass(frozen=True)
class Setup:
    path: Path
    config: Config
    model: Model


def load_setup(path: Path) -> Setup:
    """Refuses a model that cannot follow a device, and a limit that could never fire."""
    config = load_config(path)
    model = read_model(config.model)
    with blaming(config.model):
        open_stream(model)
    names = [analyte.name for analyte in model.analytes]
    for name in config.filter_removes:
        if name not in names:
            hint = suggestion(name, names)
            raise InputError(f"{path}: filter_removes: the model has no analyte {name!r}. {hint}")
    check_limits(config.alarm, model.analytes, path)
    return Setup(path, config, model)
