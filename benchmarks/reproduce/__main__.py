"""`python -m benchmarks.reproduce [PAPER ...] [--optical FOLDER]`. See docs/papers.md."""

from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from enose_daemon.cli.main import use_one_blas_thread

PAPERS = ["jpl", "fica", "combined_features", "dimension_reduction", "resolving_power"]

parser = ArgumentParser(prog="python -m benchmarks.reproduce")
parser.add_argument("papers", nargs="*", metavar="PAPER", help=", ".join(PAPERS))
parser.add_argument("--optical", type=Path, metavar="FOLDER", help="Meier, Kittle and Yee's data")
options = parser.parse_args()
if strange := set(options.papers) - set(PAPERS):
    parser.error(f"no such paper: {', '.join(strange)}")

use_one_blas_thread()
for name in options.papers or PAPERS:
    print(f"\n{name}")
    data = [options.optical] if name == "dimension_reduction" else []
    for row in import_module(f"benchmarks.reproduce.{name}").measure(*data):
        print(f"  {row}", flush=True)
