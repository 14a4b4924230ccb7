"""Commands in this process, and those that go on running in another."""

import json
import subprocess
from contextlib import contextmanager

from enose_daemon.cli.main import build_app


@contextmanager
def running(*command, **options):
    options = {"stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def lines_until(process, wanted):
    """Up to the first line that holds `wanted`."""
    lines = []
    for line in process.stdout:
        lines.append(line)
        if wanted in line:
            return lines
    raise AssertionError(f"it ended before {wanted!r}: {lines}")


def in_process(*arguments):
    build_app()(list(map(str, arguments)), result_action="return_value", exit_on_error=False)


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
