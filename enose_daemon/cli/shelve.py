"""`enose shelve`."""

from typing import Annotated

from cyclopts import Parameter

from enose_daemon.cli.common.target import (
    JsonFlag,
    KeyFile,
    Target,
    address_of,
    print_changes,
    seconds_in,
    user_name,
)
from enose_daemon.client import request


def shelve(
    config: Target,
    alarm: str,
    duration: Annotated[str, Parameter(name="--for")] = "1h",
    *,
    as_json: JsonFlag = False,
    key: KeyFile = None,
) -> None:
    """Silence an alarm for a time. If its cause is still there by then, it is active again.

    Parameters
    ----------
    alarm
        An alarm's id, or an analyte for all of its alarms.
    duration
        Such as 90s, 30min or 8h; a day at most. 0 takes the alarm off the shelf.
    """
    address, seconds = address_of(config, key), seconds_in(duration)
    reply = request(address, "shelve", id=alarm, seconds=seconds, operator=user_name())
    print_changes(reply["changed"], as_json, otherwise="The alarm was not shelved.")
