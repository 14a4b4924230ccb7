"""A config with its model, checked against each other."""

from dataclasses import dataclass
from pathlib import Path

from enose_daemon.alarms.limits import check_limits
from enose_daemon.files.model_file import read_model
from enose_daemon.pipeline import Site, check_bounds, check_filter
from enose_daemon.service.config import Config, load_config
from enose_daemon.stream.first_air import FirstAir
from enose_daemon.stream.opening import open_stream
from enose_daemon.types.errors import blaming
from enose_daemon.types.model import Model


@dataclass(frozen=True)
class Setup:
    path: Path
    config: Config
    model: Model

    def site(self, first_air: FirstAir | None = None) -> Site:
        return Site(self.config.alarm, self.config.filter_removes, first_air or FirstAir())


def load_setup(path: Path) -> Setup:
    """Refuses a model that cannot follow a device, and a limit that could never fire."""
    config = load_config(path)
    model = read_model(config.model)
    with blaming(config.model):
        open_stream(model)
    check_filter(model, config.filter_removes, f"{path}: filter_removes")
    check_limits(config.alarm, model.analytes, path)
    setup = Setup(path, config, model)
    check_bounds(model, setup.site(), path)
    return setup
