"""`enose`, with a wall clock that SIGUSR1 steps a year on and SIGUSR2 a year back."""

import signal
import sys
import time

COMMAND = [sys.executable, "-P", __file__]
YEAR = 365 * 86400

if __name__ == "__main__":
    steps: list[int] = []
    true_ns = time.time_ns
    signal.signal(signal.SIGUSR1, lambda *_: steps.append(YEAR))
    signal.signal(signal.SIGUSR2, lambda *_: steps.append(-YEAR))
    time.time_ns = lambda: true_ns() + sum(steps) * 10**9
    time.time = lambda: time.time_ns() / 1e9

    from enose_daemon.cli.main import main

    main()
