"""`python -m enose_daemon` is `enose`."""

from enose_daemon.cli.main import main

main()
