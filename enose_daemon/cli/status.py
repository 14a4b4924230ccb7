"""`enose status`."""

import json
import sys
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from enose_daemon.cli.common.target import JsonFlag, KeyFile, Target, address_of
from enose_daemon.client import request
from enose_daemon.types.errors import InputError
from enose_daemon.views.status import NO_ANSWER, exit_code, status_text


def status(
    config: Target,
    *,
    as_json: JsonFlag = False,
    timeout: Annotated[float, Parameter(validator=Number(gt=0, lte=3600))] = 3.0,
    key: KeyFile = None,
) -> None:
    """Show a daemon's state and alarms.

    Exits 0 if it is watching with no alarm; 1 if it has no reading just now, or an alarm whose
    cause is gone; 2 on an alarm or a fault; 3 if it cannot be asked.

    Parameters
    ----------
    timeout
        Seconds to wait for the daemon.
    """
    try:
        reply = request(address_of(config, key), "status", timeout)
    except InputError as error:
        if as_json:
            print(json.dumps({"ok": False, "state": "silent", "error": str(error)}))
        print(f"enose: {error}", file=sys.stderr)
        sys.exit(NO_ANSWER)
    print(json.dumps(reply) if as_json else status_text(reply))
    sys.exit(exit_code(reply))
