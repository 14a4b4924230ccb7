"""`python -m benchmarks [NAME ...]` prints the figures of the named benchmarks, or of all."""

import sys
from importlib import import_module

from enose_daemon.cli.main import use_one_blas_thread

ALL = [
    "solver",
    "monitoring",
    "stream",
    "commands",
    "readers",
    "drivers",
    "latency",
    "memory",
    "endurance",
]

use_one_blas_thread()
for name in sys.argv[1:] or ALL:
    print(f"\n{name}")
    for row in import_module(f"benchmarks.{name}").measure():
        print(f"  {row}", flush=True)
