"""What the commands that talk to a running daemon share."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.alarms.duration import parse_duration
from enose_daemon.client import Address
from enose_daemon.messages import Message
from enose_daemon.service import endpoints
from enose_daemon.service.config import load_config
from enose_daemon.service.keys import LOCAL_KEY
from enose_daemon.service.wording import describe
from enose_daemon.types.errors import InputError

Target = Annotated[str, Parameter(help="The daemon's config file, or either of its endpoints.")]
KeyFile = Annotated[
    Path | None, Parameter(help="A key file from `enose keys`, for a daemon on another host.")
]
JsonFlag = Annotated[bool, Parameter(name="--json", negative="", help="One JSON object a line.")]


def address_of(target: str, key: Path | None) -> Address:
    if "://" in target:
        try:
            return Address.of(endpoints.checked(target), key)
        except ValueError as error:
            raise InputError(f"{target}: {error}") from error
    bus = load_config(Path(target)).bus
    publish, control = map(endpoints.from_this_machine, (bus.publish, bus.control))
    return Address(publish, control, key or (bus.keys and bus.keys / LOCAL_KEY))


def seconds_in(duration: str) -> float:
    try:
        return parse_duration(duration)
    except ValueError as error:
        raise InputError(f"--for: {error}") from error


def print_changes(alarms: Sequence[Message], as_json: bool, otherwise: str) -> None:
    for alarm in alarms:
        alert = {"topic": f"alert.{alarm['kind']}", **alarm}
        print(json.dumps(alert) if as_json else describe(alert))
    if not (alarms or as_json):
        print(otherwise)
