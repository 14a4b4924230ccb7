"""What the commands that talk to a running daemon share."""

import getpass
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.alarms.duration import parse_duration
from enose_daemon.cli.common.output import Flag
from enose_daemon.client import Address
from enose_daemon.messages import DEFAULT_CONTROL, DEFAULT_PUBLISH, Message
from enose_daemon.service.bus import endpoints
from enose_daemon.service.config_file import LOCAL_KEY, read_toml
from enose_daemon.service.wording import describe
from enose_daemon.types.errors import InputError

Target = Annotated[str, Parameter(help="The daemon's config file, or either of its endpoints.")]
KeyFile = Annotated[
    Path | None, Parameter(help="A key file from `enose keys`, for a daemon on another host.")
]
JsonFlag = Annotated[Flag, Parameter(name="--json", help="One JSON object a line.")]


def address_of(target: str, key: Path | None) -> Address:
    """Of a config only `[bus]` is read, so that a slip elsewhere in it stops no acknowledgement."""
    if "://" in target:
        return Address.of(_endpoint(target, target), key)
    config = Path(target)
    tables = read_toml(config)
    bus = _bus_in(tables, config)
    if key is None and "keys" in bus:
        key = config.parent / Path(str(bus["keys"])).expanduser() / LOCAL_KEY
    return Address(
        _endpoint(bus.get("publish", DEFAULT_PUBLISH), f"{config}: bus.publish"),
        _endpoint(bus.get("control", DEFAULT_CONTROL), f"{config}: bus.control"),
        key,
        str(tables.get("name", config.stem)),
    )


def _bus_in(tables: dict[str, object], config: Path) -> dict[str, object]:
    """A misspelling is refused: the default endpoints may be another instrument's."""
    if "bus" not in tables and (close := [name for name in tables if "bus" in name.lower()]):
        raise InputError(f"{config}: `{close[0]}` is no table of a config; did you mean [bus]?")
    if not isinstance(bus := tables.get("bus", {}), dict):
        raise InputError(f"{config}: write `bus` as a table, [bus]")
    if strange := bus.keys() - {"publish", "control", "workers", "keys"}:
        raise InputError(f"{config}: [bus] has no key `{min(strange)}`; `enose check` says more")
    return bus


def _endpoint(written: object, place: str) -> str:
    try:
        return endpoints.from_this_machine(endpoints.checked(str(written)))
    except ValueError as error:
        raise InputError(f"{place}: {error}") from error


def seconds_in(duration: str, option: str = "--for") -> float:
    try:
        return parse_duration(duration)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from error


def user_name() -> str | None:
    """Who runs this command, for the journal. A container's user may have no name."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return None


def print_changes(alarms: Sequence[Message], as_json: bool, otherwise: str) -> None:
    for alarm in alarms:
        alert = {"topic": f"alert.{alarm['kind']}", **alarm}
        print(json.dumps(alert) if as_json else describe(alert))
    if not (alarms or as_json):
        print(otherwise)
