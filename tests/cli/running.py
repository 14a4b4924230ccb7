"""A command that goes on running, read line by line."""

import subprocess
from contextlib import contextmanager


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
