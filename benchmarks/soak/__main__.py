"""`python -m benchmarks.soak [FAULTS [SEED]]`: harm a real daemon during leaks, then audit it."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.soak.campaign import soak


def main(faults: int = 200, seed: int = 1) -> None:
    with TemporaryDirectory() as folder:
        tally, violations = soak(Path(folder), faults, seed)
    for what, count in sorted(tally.items()):
        print(f"{count:6}  {what}")
    print(f"{len(violations):6}  broken promises", *violations, sep="\n")
    sys.exit(bool(violations))


main(*map(int, sys.argv[1:]))
