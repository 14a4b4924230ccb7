"""`python -m benchmarks [--data FOLDER] [NAME ...]` prints the named benchmarks, or all."""

import argparse
from importlib import import_module
from pathlib import Path

from enose_daemon.cli.main import use_one_blas_thread

ALL = [
    "solver",
    "honesty",
    "public",
    "monitoring",
    "stream",
    "commands",
    "readers",
    "drivers",
    "latency",
    "memory",
    "endurance",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(ALL))
parser.add_argument("--data", type=Path, metavar="FOLDER", help="the public data sets")
options = parser.parse_args()

use_one_blas_thread()
for name in options.names or ALL:
    print(f"\n{name}")
    measure = import_module(f"benchmarks.{name}").measure
    for row in measure(options.data) if name == "public" else measure():
        print(f"  {row}", flush=True)
