"""The running daemon: its config, monitor, workers, bus and journal."""
