"""A new model, limits and keys for a running daemon."""

from dataclasses import replace

from enose_daemon.service.bus.gate import Gate
from enose_daemon.service.bus.keys import read_keyring
from enose_daemon.service.monitor import Monitor
from enose_daemon.service.setup import load_setup
from enose_daemon.types.errors import InputError

NEED_A_RESTART = ("name", "state_dir", "device", "bus", "workers", "storage", "log", "metrics")


def reload(monitor: Monitor, gate: Gate) -> None:
    """Journals the outcome. After an InputError the old model and limits still stand."""
    running = monitor.setup
    kept = {key: getattr(running.config, key) for key in NEED_A_RESTART}
    try:
        if running.config.bus.keys:  # first, so that no other mistake delays a revocation
            gate.keyring = read_keyring(running.config.bus.keys)
        new = load_setup(running.path)
        monitor.use(replace(new, config=new.config.model_copy(update=kept)))
    except InputError as error:
        monitor.outbox.health("config", False, f"kept the old model and limits: {error}")
        raise
    waiting = ", ".join(key for key in kept if getattr(new.config, key) != kept[key])
    note = f"; a change to {waiting} needs a restart" if waiting else ""
    monitor.outbox.health("config", True, f"loaded the model and the limits{note}")
