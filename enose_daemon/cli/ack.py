"""`enose ack`."""

from enose_daemon.cli.common.target import (
    JsonFlag,
    KeyFile,
    Target,
    address_of,
    print_changes,
    user_name,
)
from enose_daemon.client import request


def ack(
    config: Target, alarm: str | None = None, *, as_json: JsonFlag = False, key: KeyFile = None
) -> None:
    """Acknowledge alarms. One whose cause is gone then clears.

    Parameters
    ----------
    alarm
        An alarm's id, or an analyte for all of its alarms. Without it, every alarm.
    """
    reply = request(address_of(config, key), "ack", id=alarm, operator=user_name())
    print_changes(reply["changed"], as_json, otherwise="No alarm needed acknowledging.")
