"""`enose bump`."""

import json
import sys
from typing import Annotated

from cyclopts import Parameter

from enose_daemon.cli.common.target import JsonFlag, KeyFile, Target, address_of, seconds_in
from enose_daemon.client import Subscription, request
from enose_daemon.messages import Message
from enose_daemon.service.wording import News, describe
from enose_daemon.types.errors import InputError


def bump(
    config: Target,
    analyte: str,
    concentration: float | None = None,
    *,
    duration: Annotated[str, Parameter(name="--for")] = "2min",
    as_json: JsonFlag = False,
    key: KeyFile = None,
) -> None:
    """Prove the instrument with a marker gas: start this, then apply the gas.

    The daemon journals the verdict. A failure is a fault until a test passes, and exits 2.

    Parameters
    ----------
    analyte
        The marker gas.
    concentration
        The marker's, in the model's unit. It must be read within a factor of two.
    duration
        How long the instrument may take, such as 90s or 5min.
    """
    address = address_of(config, key)
    seconds = seconds_in(duration)
    began = request(address, "bump", analyte=analyte, concentration=concentration, seconds=seconds)
    print(f"Apply the marker gas now. It must be read within {seconds:g} s.", file=sys.stderr)
    with Subscription(address, began["seq"], journal=began["journal"]) as messages:
        verdict = _await_verdict(messages)
    print(json.dumps(verdict) if as_json else describe(verdict))
    sys.exit(0 if verdict["ok"] else 2)


def _await_verdict(messages: Subscription) -> Message:
    news = News()
    for message in messages:
        if message.get("part") == "bump":
            return message
        if message["topic"] == "silence":
            break
        if news.holds(message):
            print(describe(message), file=sys.stderr)
    raise InputError("the daemon fell silent before its verdict; `enose status` will show it")
